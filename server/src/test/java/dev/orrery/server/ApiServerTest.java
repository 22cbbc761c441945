package dev.orrery.server;

import static dev.orrery.server.Loopback.ANY_PORT;
import static dev.orrery.server.Loopback.HTTP;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.OrreryException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class ApiServerTest {
    private static final String TOKEN = "the-token-of-this-test";

    private final Agent agent = Agent.builder().name("/eu/web1").start();
    private final ApiServer server = new ApiServer(agent, ANY_PORT, TOKEN, agent::close);

    @AfterEach
    void stop() {
        server.close();
        agent.close();
    }

    @Test
    void anAnswerHasExactlyTheDocumentedFieldsAndNumbersKeepTheirSpelling() throws Exception {
        ok(
                "POST",
                "/v1/attributes",
                "{\"Role\": \"w\\\"é\\nb\", \"version\": 1.10, \"tags\": [1, {\"a\": null}], \"old\": 1}");
        ok("POST", "/v1/attributes", "\uFEFF{\"old\": null}");

        assertThat(ok("GET", "/v1/attributes", ""))
                .isEqualTo("{\"role\":\"w\\\"é\\nb\",\"tags\":[1,{\"a\":null}],\"version\":1.10}");
        assertThat(ok(
                                "POST",
                                "/v1/query",
                                "{\"sql\": \"SELECT name, version FROM hosts\", \"zone\": \"/eu\", \"consistency\": \"fresh\"}")
                        .replaceFirst("\"age_ms\":\\d+", "\"age_ms\":0"))
                .isEqualTo("{\"zone\":\"/eu\",\"columns\":[\"name\",\"version\"],\"rows\":[[\"/eu/web1\",1.10]],"
                        + "\"hosts\":1,\"missing\":[],\"failed\":0,\"age_ms\":0,\"warnings\":[]}");
    }

    @Test
    void aStandingQueryIsInstalledReadReplacedAndRemoved() throws Exception {
        ok("PUT", "/v1/queries/q", "{\"sql\": \"SELECT max(v) FROM hosts\"}");
        for (int v = 1; v <= 3; v++) {
            ok("POST", "/v1/attributes", "{\"v\": " + v + "}");
            assertThat(ok("GET", "/v1/queries/q", "")).contains("[[" + v + "]]");
            assertThat(ok("GET", "/v1/queries/q?zone=%2Feu", "")).contains("\"/eu\"", "[[" + v + "]]");
        }
        assertThat(call("PUT", "/v1/queries/q", "{\"sql\": \"SELECT count(*) FROM hosts\"}")
                        .statusCode())
                .isEqualTo(409);
        ok("PUT", "/v1/queries/q", "{\"sql\": \"SELECT count(*) FROM hosts\", \"replace\": true}");
        assertThat(ok("GET", "/v1/queries/q", "")).contains("[[1]]");
        assertThat(ok("GET", "/v1/queries", "")).contains("[[\"q\",\"SELECT count(*) FROM hosts\"]]");
        ok("DELETE", "/v1/queries/q", "");
        assertThat(call("GET", "/v1/queries/q", "").statusCode()).isEqualTo(404);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            POST   | /v1/query                 | {"sql": "SELEC 1"}                                   | 400 | SELEC
            POST   | /v1/query                 | {"sql": "SELECT 1 FROM hosts", "consistency": "eventual"} | 400 | fresh or snapshot
            POST   | /v1/query                 | {"sql": "SELECT 1 FROM hosts", "zones": "/eu"}       | 400 | zones
            POST   | /v1/query                 | {"sql": "SELECT 1 FROM hosts", "zone": "/e"}         | 404 | /e
            POST   | /v1/query?zone=/eu        | {"sql": "SELECT 1 FROM hosts"}                       | 400 | zone
            POST   | /v1/query                 | {"sql": 1}                                           | 400 | string
            POST   | /v1/query                 | {}                                                   | 400 | missing
            POST   | /v1/query                 | {"sql": "a"} x                                       | 400 | JSON
            POST   | /v1/attributes            | ``                                                   | 400 | object
            POST   | /v1/attributes            | {"a": 1, "b":                                        | 400 | JSON
            POST   | /v1/attributes            | {"a": 1, "a": 2}                                     | 400 | twice
            POST   | /v1/attributes            | {"a": 1, "zone": "x"}                                | 400 | zone
            POST   | /v1/query                 | {"sql": "SELECT ? FROM hosts", "params": 1}          | 400 | list
            PUT    | /v1/queries/q             | {"sql": "SELECT ? FROM hosts", "params": []}         | 400 | parameter
            POST   | /v1/attributes?ttl_ms=0   | {"a": 1}                                             | 400 | time to live
            POST   | /v1/attributes?ttl=5      | {"a": 1}                                             | 400 | ttl_ms
            POST   | /v1/attributes?tolerance=x | {"a": 1}                                            | 400 | number
            POST   | /v1/attributes?tolerance=-1 | {"a": 1}                                           | 400 | negative
            GET    | /v1/queries/q?max_age_ms=-1 | ``                                                 | 400 | negative
            GET    | /v1/queries/q/watch?max_age_ms=1 | ``                                            | 400 | max_age_ms
            PUT    | /v1/queries/a%20b         | {"sql": "SELECT 1 FROM hosts"}                       | 400 | name
            GET    | /v1/queries/nothing/watch | ``                                                   | 404 | nothing
            DELETE | /v1/queries/nothing       | ``                                                   | 404 | nothing
            GET    | /v1/members?status=dead   | ``                                                   | 400 | failed
            POST   | /v1/forget                | {"name": "/nobody"}                                  | 404 | /nobody
            GET    | /v1/query                 | ``                                                   | 405 | POST
            GET    | /v2                       | ``                                                   | 404 | /v1/query
            """)
    void aBadRequestGetsAnErrorThatNamesItsFaultAndChangesNothing(
            String method, String path, String body, int status, String word) throws Exception {
        HttpResponse<String> response = call(method, path, body);

        assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
        assertThat(Json.fields(response.body()).get("error").display()).contains(word);
        assertThat(agent.attributes()).isEmpty();
    }

    @Test
    void onlyTheHealthChecksAnswerWithoutTheToken() throws Exception {
        agent.awaitJoined(Duration.ofSeconds(10));
        for (String header : List.of("Basic " + TOKEN, "Bearer", "Bearer " + TOKEN + "x", "Bearer the-token", TOKEN)) {
            for (String path : List.of("/v1/attributes", "/v1/leave", "/healthz/../v1/attributes", "/nothing")) {
                HttpRequest.Builder request =
                        request("POST", path, "{\"a\": 1}").setHeader("Authorization", header);
                assertThat(send(request).statusCode()).isEqualTo(401);
            }
        }
        assertThat(send(HttpRequest.newBuilder(uri("/v1/attributes"))).statusCode())
                .isEqualTo(401);
        assertThat(send(HttpRequest.newBuilder(uri("/healthz"))).statusCode()).isEqualTo(200);
        assertThat(send(HttpRequest.newBuilder(uri("/readyz"))).statusCode()).isEqualTo(200);
        assertThat(agent.attributes()).isEmpty();

        ok("POST", "/v1/leave", "");
        assertThat(send(HttpRequest.newBuilder(uri("/readyz"))).statusCode()).isEqualTo(503);
    }

    @Test
    void aMebibyteIsTakenAndABodyPastTheLimitIsRefusedBeforeItIsSent() throws Exception {
        ok("POST", "/v1/attributes", "{\"blob\": \"" + "x".repeat(1 << 20) + "\"}");
        assertThat(ok("GET", "/v1/attributes", "").length()).isGreaterThan(1 << 20);
        assertThat(call("POST", "/v1/attributes", "{\"deep\": " + "[".repeat(100_000))
                        .statusCode())
                .isEqualTo(400);

        try (Socket socket = raw("POST /v1/attributes", "Content-Length: " + (Exchange.MAX_BODY_BYTES + 1) + "\r\n")) {
            assertThat(reader(socket).readLine()).contains("413");
        }
    }

    @Test
    void aWatcherGetsEachChangeAndThenTheReasonForTheEnd() throws Exception {
        agent.set("v", 1);
        agent.install("q", "SELECT max(v) FROM hosts");
        Iterator<String> events = watch("q");

        assertThat(events.next()).startsWith("data: {\"zone\"").contains("[[1]]");
        agent.set("v", 2);
        assertThat(events.next()).contains("[[2]]");
        agent.uninstall("q");
        assertThat(events.next()).isEqualTo("event: error");
        assertThat(events.next()).startsWith("data: {\"error\"");
        assertThat(events.hasNext()).isFalse();
    }

    @Test
    void clientsThatDoNotReadOrSendHoldUpNobodyAndASlowWatcherSkipsToTheLatestAnswer() throws Exception {
        int changes = 200;
        agent.install("q", "SELECT max(v), repeat('x', 60000) FROM hosts");
        try (Socket stalled = raw("GET /v1/queries/q/watch", "");
                Socket silent = raw("POST /v1/attributes", "Content-Length: 99\r\n");
                Socket garbage = raw("\0\1\2", "\177\r\n")) {
            Iterator<String> events = watch("q");
            events.next();
            for (int v = 1; v <= changes; v++) {
                agent.set("v", v);
                assertThat(events.next()).contains("[[" + v + ",");
            }

            long skimmed = reader(stalled)
                    .lines()
                    .takeWhile(line -> !line.contains("[[" + changes + ","))
                    .filter(line -> line.startsWith("data: "))
                    .count();
            assertThat(skimmed).isLessThan(changes);
            assertThat(reader(garbage).readLine()).contains(" 400 ");
            assertThat(silent.getInputStream().available()).isZero();
        }
    }

    @Test
    void requestsSentAheadAreAnsweredUpToTheLimitAndPastItTheConnectionIsDropped() throws Exception {
        byte[] eight = "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n".repeat(8).getBytes(UTF_8);
        try (Socket socket =
                new Socket(server.address().getAddress(), server.address().getPort())) {
            Iterator<String> replies = reader(socket)
                    .lines()
                    .filter(line -> line.startsWith("HTTP/"))
                    .iterator();
            for (int sent = 0; sent < 200; sent++) {
                if (sent % 8 == 0) {
                    socket.getOutputStream().write(eight);
                }
                assertThat(replies.next()).contains("200");
            }

            assertThatThrownBy(() -> {
                        for (int i = 0; i < 200_000; i++) {
                            socket.getOutputStream().write(eight);
                        }
                    })
                    .isInstanceOf(IOException.class);
        }
        ok("GET", "/healthz", "");
    }

    @Test
    void aTakenPortIsNamed() {
        assertThatThrownBy(() -> new ApiServer(agent, server.address(), TOKEN, () -> {}))
                .isInstanceOf(OrreryException.class)
                .hasMessageContainingAll(":" + server.address().getPort(), "in use");
    }

    private Iterator<String> watch(String name) throws Exception {
        HttpResponse<Stream<String>> response = HTTP.send(
                request("GET", "/v1/queries/" + name + "/watch", "").build(), HttpResponse.BodyHandlers.ofLines());
        assertThat(response.headers().firstValue("Content-Type")).contains("text/event-stream");
        return response.body()
                .filter(line -> !line.isEmpty() && !line.startsWith(":"))
                .iterator();
    }

    private Socket raw(String start, String headers) throws IOException {
        Socket socket = new Socket();
        socket.setReceiveBufferSize(65_536);
        socket.connect(server.address());
        String head = start + " HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer " + TOKEN + "\r\n" + headers + "\r\n";
        socket.getOutputStream().write(head.getBytes(UTF_8));
        return socket;
    }

    private static BufferedReader reader(Socket socket) throws IOException {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    }

    private String ok(String method, String path, String body) throws Exception {
        HttpResponse<String> response = call(method, path, body);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return response.body().strip();
    }

    private HttpResponse<String> call(String method, String path, String body) throws Exception {
        return send(request(method, path, body));
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
        return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    private HttpRequest.Builder request(String method, String path, String body) {
        return Loopback.request(server.address(), method, path, TOKEN, body);
    }

    private URI uri(String path) {
        return URI.create("http://" + HostPort.of(server.address()) + path);
    }
}
