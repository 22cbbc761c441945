package dev.orrery.server;

import static dev.orrery.server.Loopback.ANY_PORT;
import static dev.orrery.server.Loopback.HTTP;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentTrust;
import dev.orrery.agent.Authority;
import dev.orrery.agent.IssuedCertificate;
import dev.orrery.agent.internal.diagnostics.Finding;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.Role;
import dev.orrery.api.Value;
import dev.orrery.server.access.TokenScope;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Holds the description that the agent serves to what the agent does. */
@Timeout(120)
class OpenApiTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    /**
     * The status, the request and its body. Between them they use every operation, field and parameter. A word after $ is
     * a value that the test made, or a field of an earlier reply.
     */
    private static final String TOUR = """
            200 GET /healthz
            200 GET /readyz?allow_partial=false
            200 GET /v1/openapi.yaml
            200 POST /v1/attributes?ttl_ms=600000&tolerance=0.5&tolerance_percent=1 {"v": 1, "old": null}
            200 GET /v1/attributes
            200 POST /v1/query {"sql": "SELECT v + ? FROM hosts", "params": [1], "zone": "/", "consistency": "snapshot"}
            200 POST /v1/explain {"sql": "SELECT v + ? FROM hosts", "params": [1], "zone": "/", "consistency": "fresh"}
            400 POST /v1/query {"sql": "SELEC"}
            200 PUT /v1/queries/q {"sql": "SELECT max(v + ?) FROM hosts", "params": [1], "replace": true}
            200 GET /v1/queries
            200 GET /v1/queries/q?zone=/&max_age_ms=0
            200 GET /v1/queries/q/watch?zone=/&allow_partial=false
            200 GET /metrics
            200 GET /metrics/queries?name=q&zone=/
            200 DELETE /v1/queries/q
            200 GET /v1/members?zone=/&status=alive
            404 POST /v1/forget {"name": "/nobody"}
            200 POST /v1/reload
            200 POST /v1/doctor
            200 GET /v1/leader
            200 POST /v1/neighbors {"address": "$self", "cost": 1.5}
            200 GET /v1/neighbors
            200 DELETE /v1/neighbors?address=$self
            200 GET /v1/elections/e?zone=/
            200 POST /v1/elections/e {"priority": 1, "zone": "/", "id": "mine"}
            200 GET /v1/elections/e/watch?zone=/
            200 DELETE /v1/elections/e?id=mine
            200 POST /v1/votes/v {"choice": "yes", "weight": 2, "generation": 1, "retain_ms": 600000}
            200 GET /v1/votes/v
            200 GET /v1/votes/v?quorum=2&electorate=2&wait_ms=0&generation=1&verify=true&max_weight=2
            200 POST /v1/barriers/b {"count": 1, "party": "p", "generation": 1, "retain_ms": 600000, "late_ms": 1000}
            504 POST /v1/barriers/c {"count": 2, "timeout_ms": 1}
            200 GET /v1/topics/t
            200 POST /v1/topics/t {"data": "a", "where": "true", "zone": "/"}
            200 POST /v1/topics/t {"data_base64": "/w=="}
            200 POST /v1/topics/t {"messages": ["a"], "stream": "s"}
            200 POST /v1/topics/t {"stream": "s"}
            200 POST /v1/locate {"where": "true", "limit": 1}
            200 POST /v1/place {"by": "v", "where": "true", "count": 1, "spread": "zone"}
            200 POST /v1/calls/c {"where": "true", "data": "a", "zone": "/", "timeout_ms": 5000}
            200 POST /v1/calls/c {"where": "true", "data_base64": "/w=="}
            200 PUT /v1/checks/c {"sql": "SELECT name FROM hosts WHERE v < 0", "replace": true, "allow_partial": false}
            200 GET /v1/checks
            200 GET /v1/checks/c?allow_partial=true
            200 DELETE /v1/checks/c
            200 POST /v1/locks/l {"ttl_ms": 600000, "wait_ms": 30000}
            200 POST /v1/locks/l/renew {"lease": "$lease", "wait_ms": 0}
            200 POST /v1/locks/l {"queue": true}
            200 GET /v1/locks
            200 POST /v1/locks/l/release {"lease": "$lease"}
            200 GET /v1/voters
            404 POST /v1/voters/replace {"name": "/nobody", "with": "/other"}
            200 GET /v1/keys
            200 POST /v1/keys {"key": "$newKey"}
            200 POST /v1/keys/$newId/use
            200 DELETE /v1/keys/$oldId?force=false
            200 GET /v1/certificates/$certificate/signed
            200 POST /v1/revocations {"revocation": "$revocation"}
            200 GET /v1/revocations
            200 POST /v1/leave
            """;

    private static final DaemonControl OPERATOR = new DaemonControl() {
        @Override
        public Reloaded reload() {
            return new Reloaded(List.of("set"), List.of());
        }

        @Override
        public List<Finding> diagnose() {
            return List.of(new Finding(Finding.Status.OK, "agent", "has joined"));
        }
    };

    @TempDir
    Path directory;

    private final Map<String, String> values = new HashMap<>();
    private final Map<ApiRoute, JsonNode> operations = new HashMap<>();
    private final List<AutoCloseable> open = new ArrayList<>();
    private ApiServer server;
    private JsonNode description;

    @BeforeEach
    void start() throws Exception {
        Authority authority = Authority.create(directory.resolve("ca.pem"));
        authority.issue("/gone", Role.HOST, directory.resolve("gone.pem"));
        IssuedCertificate gone =
                authority.certificatesIn(directory.resolve("gone.pem")).get(0);
        String oldKey = Agent.newKey();
        String newKey = Agent.newKey();
        Agent agent = Agent.builder()
                .key(oldKey)
                .identity(authority.issue("/a", Role.ADMIN))
                .mesh(MeshConfig.DEFAULT)
                .voters("/a")
                .voterWithoutDisk()
                .start();
        agent.awaitJoined(Duration.ofSeconds(30));
        server = new ApiServer(agent, ANY_PORT, "token", OPERATOR, () -> {});
        open.addAll(List.of(server, agent));
        values.putAll(Map.of(
                "self", agent.address(),
                "newKey", newKey,
                "newId", AgentTrust.idOf(newKey),
                "oldId", AgentTrust.idOf(oldKey),
                "certificate", gone.fingerprint().toString(),
                "revocation", authority.revocation(gone, List.of())));
        description = new YAMLMapper().readTree(text(send("GET", "/v1/openapi.yaml", "")));
        description
                .get("paths")
                .properties()
                .forEach(path -> path.getValue().properties().stream()
                        .filter(method -> !method.getKey().equals("parameters"))
                        .forEach(method -> operations.put(
                                new ApiRoute(
                                        method.getKey().toUpperCase(Locale.ROOT),
                                        path.getKey().replace("{name}", "NAME")),
                                method.getValue())));
    }

    @AfterEach
    void stop() throws Exception {
        for (AutoCloseable resource : open) {
            resource.close();
        }
    }

    @Test
    void itHasEveryRouteWithItsScopeAndTheNamesThatItsEndpointSaysItTakes() throws Exception {
        assertThat(operations.keySet())
                .containsExactlyInAnyOrderElementsOf(server.routes().toList());
        for (Map.Entry<ApiRoute, JsonNode> entry : operations.entrySet()) {
            ApiRoute route = entry.getKey();
            assertThat(entry.getValue().at("/security/0/token/0").asText("none"))
                    .as("%s", route)
                    .isEqualTo(route.scope().toString());
            String path = route.path().replace("NAME", "x");
            if (route.scope() != TokenScope.NONE) {
                assertThat(namesTaken(route.method(), path + "?unknown", ""))
                        .as("%s", route)
                        .isEqualTo(parameters(entry.getValue()).keySet());
            }
            Set<String> fields = names(bodySchema(entry.getValue()).path("properties"));
            if (!fields.isEmpty()) {
                assertThat(namesTaken(route.method(), path, "{\"unknown\": 1}"))
                        .as("%s", route)
                        .isEqualTo(fields);
            }
        }
    }

    @Test
    void everyRequestAndReplyOfATourFitsItAndWhatItRequiresIsRequired() throws Exception {
        Set<String> unused = new TreeSet<>();
        operations.forEach((route, operation) -> {
            unused.add(route.toString());
            parameters(operation).keySet().forEach(name -> unused.add(route + " " + name));
            names(bodySchema(operation).path("properties")).forEach(name -> unused.add(route + " " + name));
        });
        for (String template : TOUR.lines().toList()) {
            String line = Pattern.compile("\\$(\\w+)").matcher(template).replaceAll(word -> values.get(word.group(1)));
            String[] parts = Arrays.copyOf(line.split(" ", 4), 4);
            ApiRequest request = new ApiRequest(parts[1], parts[2], new byte[0]);
            ApiRoute route = operations.keySet().stream()
                    .filter(one -> one.method().equals(request.method())
                            && request.path().matches(one.path().replace("NAME", "[^/]+")))
                    .findFirst()
                    .orElseThrow();
            JsonNode operation = operations.get(route);
            unused.remove(route.toString());
            checkParameters(line, request, operation).forEach(name -> unused.remove(route + " " + name));
            if (parts[3] != null) {
                checkBody(line, request, operation, (ObjectNode) JSON.readTree(parts[3]))
                        .forEach(name -> unused.remove(route + " " + name));
            }
            checkReply(line, operation, parts[0], send(parts[1], parts[2], Objects.requireNonNullElse(parts[3], "")));
        }
        assertThat(unused).isEmpty();
    }

    private Set<String> checkParameters(String line, ApiRequest request, JsonNode operation) throws Exception {
        Map<String, JsonNode> known = parameters(operation);
        Map<String, Value> given =
                request.parameters(known.keySet().toArray(String[]::new)).values();
        for (Map.Entry<String, Value> parameter : given.entrySet()) {
            JsonNode declared = known.get(parameter.getKey());
            assertFits(
                    line,
                    declared.get("schema"),
                    JSON.readTree(Value.parse(parameter.getValue().display()).toJson()));
            if (declared.path("required").asBoolean()) {
                assertThat(text(send(request.method(), request.path(), "")))
                        .as(line)
                        .contains(parameter.getKey(), "missing");
            }
        }
        return given.keySet();
    }

    private Set<String> checkBody(String line, ApiRequest request, JsonNode operation, ObjectNode body)
            throws Exception {
        JsonNode schema = bodySchema(operation);
        assertFits(line, schema, body);
        for (JsonNode required : schema.path("required")) {
            String without = body.deepCopy().without(required.asText()).toString();
            assertThat(text(send(request.method(), request.target(), without)))
                    .as(line)
                    .contains(required.asText(), "missing");
        }
        return names(body);
    }

    private void checkReply(String line, JsonNode operation, String status, HttpResponse<Stream<String>> response)
            throws Exception {
        String type =
                response.headers().firstValue("Content-Type").orElseThrow().replaceFirst(";.*", "");
        boolean isStream = type.equals("text/event-stream");
        String body = isStream ? firstEvent(response) : text(response);
        assertThat(String.valueOf(response.statusCode()))
                .as("%s: %s", line, body)
                .isEqualTo(status);
        JsonNode responses = operation.get("responses");
        JsonNode content = resolved(responses.has(status) ? responses.get(status) : responses.get("default"))
                .get("content");
        assertThat(names(content)).as(line).containsExactly(type);
        if (isStream || type.equals("application/json")) {
            JsonNode reply = JSON.readTree(body);
            assertFits(line, content.get(type).get(isStream ? "x-data" : "schema"), reply);
            if (reply.has("lease")) {
                values.put("lease", reply.get("lease").asText());
            }
        }
    }

    /** The stream stays open, so that a candidate goes on standing. */
    private String firstEvent(HttpResponse<Stream<String>> response) throws Exception {
        open.add(0, response.body());
        Iterator<String> lines =
                response.body().filter(line -> line.matches("(event|data): .*")).iterator();
        String first = lines.next();
        if (first.equals("event: subscribed")) {
            lines.next();
            text(send("POST", response.uri().getPath(), "{\"data\": \"a\"}"));
            first = lines.next();
        }
        return first.substring("data: ".length());
    }

    /** The description leaves its objects open, so that clients survive a new field. Here a field that it lacks is a fault. */
    private void assertFits(String line, JsonNode schema, JsonNode value) throws IOException {
        ObjectNode closed = schema.<ObjectNode>deepCopy().put("unevaluatedProperties", false);
        closed.set("$defs", description.at("/components/schemas"));
        JsonNode whole = JSON.readTree(closed.toString().replace("#/components/schemas/", "#/$defs/"));
        assertThat(JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012)
                        .getSchema(whole)
                        .validate(value))
                .as("%s: %s", line, value)
                .isEmpty();
    }

    /** From the refusal of an unknown one. */
    private Set<String> namesTaken(String method, String target, String body) throws Exception {
        String error =
                JSON.readTree(text(send(method, target, body))).path("error").asText();
        assertThat(error).as("%s %s", method, target).contains("this request takes ");
        String names = error.replaceFirst(".*this request takes ", "");
        return names.equals("none") ? Set.of() : Set.of(names.split(", ", -1));
    }

    private Map<String, JsonNode> parameters(JsonNode operation) {
        Map<String, JsonNode> byName = new HashMap<>();
        operation
                .path("parameters")
                .forEach(parameter -> byName.put(resolved(parameter).get("name").asText(), resolved(parameter)));
        return byName;
    }

    private JsonNode bodySchema(JsonNode operation) {
        return resolved(operation.at("/requestBody/content/application~1json/schema"));
    }

    private JsonNode resolved(JsonNode node) {
        return node.has("$ref") ? description.at(node.get("$ref").asText().substring(1)) : node;
    }

    private static Set<String> names(JsonNode object) {
        return object.properties().stream().map(Map.Entry::getKey).collect(Collectors.toSet());
    }

    private HttpResponse<Stream<String>> send(String method, String target, String body) throws Exception {
        HttpRequest request = Loopback.request(server.address(), method, target, "token", body)
                .build();
        return HTTP.send(request, HttpResponse.BodyHandlers.ofLines());
    }

    private static String text(HttpResponse<Stream<String>> response) {
        return response.body().collect(Collectors.joining("\n"));
    }
}
