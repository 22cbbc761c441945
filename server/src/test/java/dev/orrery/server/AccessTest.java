package dev.orrery.server;

import static dev.orrery.server.Loopback.ANY_PORT;
import static dev.orrery.server.Loopback.HTTP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.agent.Agent;
import dev.orrery.server.access.ApiTokens;
import dev.orrery.server.access.TokenScope;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.Locale;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tokens, scopes and the listener for probes. */
@Timeout(60)
class AccessTest {

    /** Adding a route means deciding here who may use it. */
    private static final String ROUTES = """
            none GET /healthz
            metrics GET /metrics
            metrics GET /metrics/queries
            none GET /readyz
            read GET /v1/attributes
            admin POST /v1/attributes
            admin POST /v1/barriers/NAME
            admin POST /v1/calls/NAME
            admin DELETE /v1/checks/NAME
            read GET /v1/checks
            read GET /v1/checks/NAME
            admin PUT /v1/checks/NAME
            admin POST /v1/doctor
            admin DELETE /v1/elections/NAME
            read GET /v1/elections/NAME
            admin POST /v1/elections/NAME
            read GET /v1/elections/NAME/watch
            read POST /v1/explain
            admin POST /v1/forget
            read GET /v1/leader
            admin POST /v1/leave
            read POST /v1/locate
            read GET /v1/locks
            admin POST /v1/locks/NAME
            admin POST /v1/locks/NAME/release
            admin POST /v1/locks/NAME/renew
            read GET /v1/members
            admin DELETE /v1/neighbors
            read GET /v1/neighbors
            admin POST /v1/neighbors
            metrics GET /v1/openapi.yaml
            read POST /v1/place
            read GET /v1/queries
            admin DELETE /v1/queries/NAME
            read GET /v1/queries/NAME
            admin PUT /v1/queries/NAME
            read GET /v1/queries/NAME/watch
            read POST /v1/query
            admin POST /v1/reload
            admin GET /v1/topics/NAME
            admin POST /v1/topics/NAME
            read GET /v1/keys
            admin POST /v1/keys
            admin DELETE /v1/keys/NAME
            admin POST /v1/keys/NAME/use
            admin GET /v1/certificates/NAME/signed
            read GET /v1/revocations
            admin POST /v1/revocations
            read GET /v1/voters
            admin POST /v1/voters/replace
            read GET /v1/votes/NAME
            admin POST /v1/votes/NAME
            """;

    @TempDir
    Path directory;

    private final Agent agent = Agent.builder().name("/web1").start();
    private final ApiServer server = new ApiServer(agent, ANY_PORT, "the-agent's-own-token", () -> {});

    @BeforeEach
    void share() throws IOException {
        server.accept(tokens("metrics " + token(TokenScope.METRICS) + "\nread " + token(TokenScope.READ) + "\nadmin "
                + token(TokenScope.ADMIN)));
    }

    @AfterEach
    void stop() {
        server.close();
        agent.close();
    }

    @Test
    void everyRouteHasTheScopeListedHereAndOneThatStatesNoneNeedsAdmin() {
        assertThat(server.routes().map(route -> route.scope() + " " + route))
                .containsExactlyInAnyOrderElementsOf(ROUTES.lines().toList());
        assertThat(new ApiRoute("GET", "/v1/something-new").scope()).isEqualTo(TokenScope.ADMIN);
    }

    @Test
    void everyRouteTurnsAwayEachLesserScopeAndLetsTheOthersThrough() throws Exception {
        for (ApiRoute route : server.routes().toList()) {
            for (TokenScope held : TokenScope.values()) {
                // The unknown parameter ends the request as soon as its endpoint has it.
                int status = status(
                        server.address(), route.method(), route.path().replace("NAME", "x") + "?unknown", token(held));
                if (held.includes(route.scope())) {
                    assertThat(status).as("%s with %s", route, held).isNotIn(401, 403, 405, 500);
                } else {
                    assertThat(status).as("%s with %s", route, held).isEqualTo(held == TokenScope.NONE ? 401 : 403);
                }
            }
        }
    }

    @Test
    void aTokenThatIsDroppedLosesItsWatchAndOthersKeepTheirs() throws Exception {
        agent.install("q", "SELECT max(v) FROM hosts");
        Iterator<String> dropped = watch(TokenScope.READ);
        Iterator<String> kept = watch(TokenScope.ADMIN);

        server.accept(tokens("admin " + token(TokenScope.ADMIN)));
        agent.set("v", 7);

        assertThat(kept.next()).contains("[[7]]");
        assertThatThrownBy(dropped::next).isInstanceOf(UncheckedIOException.class);
        assertThat(status(server.address(), "GET", "/v1/queries/q", token(TokenScope.READ)))
                .isEqualTo(401);
        assertThat(status(server.address(), "GET", "/v1/queries/q", "the-agent's-own-token"))
                .isEqualTo(200);
    }

    @Test
    void theListenerForProbesServesNothingElseEvenToAnAdmin() throws Exception {
        agent.awaitJoined(Duration.ofSeconds(10));
        InetSocketAddress probes = server.serveProbes(ANY_PORT);
        for (ApiRoute route : server.routes().toList()) {
            assertThat(status(probes, route.method(), route.path(), token(TokenScope.ADMIN)))
                    .as("%s", route)
                    .isEqualTo(route.scope() == TokenScope.NONE ? 200 : 404);
        }
        assertThat(status(probes, "HEAD", "/readyz", "none")).isEqualTo(200);
    }

    @Test
    void theDigestOfNothingLetsNobodyIn() throws Exception {
        server.accept(tokens("admin " + ApiTokens.digest("")));

        assertThat(status(server.address(), "GET", "/v1/attributes", "")).isEqualTo(401);
        assertThat(status(server.address(), "POST", "/ui/links", "")).isEqualTo(401);
    }

    @Test
    void plainTextIsRefusedBeyondLoopback() {
        assertThatThrownBy(() -> new ApiServer(agent, new InetSocketAddress(0), "token", () -> {}))
                .hasMessageContaining("needs TLS");
    }

    @Test
    void aTokenFileMayHoldDigestsCommentsAndAnyCaseOrSpacing() throws IOException {
        // From sha256sum.
        String digest = "sha256:9F9F5111F7B27A781F1F1DDDE5EBC2DD2B796BFC7365C9C28B548E564176929F";
        ApiTokens tokens =
                tokens("\uFEFF# Ours\r\n\r\n  READ\t" + digest + "  # Grafana\r\nAdmin a#token-with-a-hash\r\n");
        assertThat(tokens.scopeOf("0123456789abcdef")).isEqualTo(TokenScope.READ);
        assertThat(tokens.scopeOf("a#token-with-a-hash")).isEqualTo(TokenScope.ADMIN);
        assertThat(tokens.scopeOf(digest.toLowerCase(Locale.ROOT))).isEqualTo(TokenScope.NONE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            secret-of-some-length           | write a scope
            secret-of-some-length read      | write a scope
            none secret-of-some-length      | write a scope
            read secret-of some-length      | write a scope
            read secret                     | 16 or more
            read "secret-of-some-length"    | without quotes
            read sha256:secret              | 64 hexadecimal
            admin secret-of-the-first-line  | the scope read
            """)
    void aBadLineIsNamedAndNotRepeated(String line, String message) {
        assertThatThrownBy(() -> tokens("read secret-of-the-first-line\n" + line))
                .hasMessageContainingAll("line 2", message)
                .hasMessageNotContaining("secret");
    }

    private ApiTokens tokens(String text) throws IOException {
        return ApiTokens.read(Files.writeString(directory.resolve("api.tokens"), text));
    }

    private static String token(TokenScope scope) {
        return "a-token-with-the-scope-" + scope;
    }

    /** The events after the first. */
    private Iterator<String> watch(TokenScope scope) throws Exception {
        Iterator<String> events = HTTP.send(
                        request(server.address(), "GET", "/v1/queries/q/watch", token(scope)),
                        HttpResponse.BodyHandlers.ofLines())
                .body()
                .filter(line -> line.startsWith("data:"))
                .iterator();
        events.next();
        return events;
    }

    private static int status(InetSocketAddress at, String method, String path, String token) throws Exception {
        return HTTP.send(request(at, method, path, token), HttpResponse.BodyHandlers.discarding())
                .statusCode();
    }

    private static HttpRequest request(InetSocketAddress at, String method, String path, String token) {
        return Loopback.request(at, method, path, token, "").build();
    }
}
