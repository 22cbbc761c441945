package dev.orrery.server;

import static dev.orrery.server.Loopback.ANY_PORT;
import static dev.orrery.server.Loopback.HTTP;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.agent.Agent;
import dev.orrery.server.access.ApiTokens;
import dev.orrery.server.access.TokenScope;
import dev.orrery.server.dashboard.FaultControls;
import java.net.InetSocketAddress;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class DashboardDispatcherTest {

    private final Agent agent = Agent.builder().name("/web1").start();
    private final ApiServer server = new ApiServer(agent, ANY_PORT, "admin", () -> {});

    @BeforeEach
    void share() {
        server.accept(ApiTokens.of("reader", TokenScope.READ).with(ApiTokens.of("scraper", TokenScope.METRICS)));
    }

    @AfterEach
    void stop() {
        server.close();
        agent.close();
    }

    @Test
    void aCodeNeedsATokenThatMayReadAndWorksOnceAndForNothingElse() throws Exception {
        assertThat(status("POST", "/ui/links", "")).isEqualTo(401);
        assertThat(status("POST", "/ui/links", "scraper")).isEqualTo(403);
        assertThat(status("POST", "/ui/session", "admin")).isEqualTo(401);

        String code = code("reader");
        assertThat(status("GET", "/ui/status", code)).isEqualTo(401);
        assertThat(status("GET", "/v1/queries", code)).isEqualTo(401);
        assertThat(status("POST", "/ui/session", code)).isEqualTo(200);
        assertThat(status("POST", "/ui/session", code)).isEqualTo(401);
    }

    @Test
    void evenAnAdminsSessionOpensOnlyWhatThePageReads() throws Exception {
        String session = session("admin");
        List<String> open = new ArrayList<>();
        for (ApiRoute route : server.routes().toList()) {
            String target = route.path().replace("NAME", "x") + "?unknown";
            if (status(route.method(), "/ui" + target, session) != 403) {
                open.add(route.toString());
            }
            if (route.scope() != TokenScope.NONE) {
                assertThat(status(route.method(), target, session)).isEqualTo(401);
            }
        }
        assertThat(open)
                .containsExactlyInAnyOrder(
                        "GET /v1/attributes",
                        "GET /v1/members",
                        "GET /v1/queries",
                        "GET /v1/queries/NAME",
                        "POST /v1/query");
        assertThat(status("POST", "/ui/links", session)).isEqualTo(401);
        assertThat(status("POST", "/ui/demo/split", session)).isEqualTo(403);
    }

    @Test
    void aSessionEndsWhenItSignsOutOrItsTokenIsDropped() throws Exception {
        String leaving = session("admin");
        String staying = session("admin");
        String dropped = session("reader");
        String unused = code("reader");

        assertThat(status("DELETE", "/ui/session", leaving)).isEqualTo(200);
        server.accept(ApiTokens.NONE);

        assertThat(status("GET", "/ui/status", leaving)).isEqualTo(401);
        assertThat(status("GET", "/ui/status", dropped)).isEqualTo(401);
        assertThat(status("POST", "/ui/session", unused)).isEqualTo(401);
        assertThat(status("GET", "/ui/status", staying)).isEqualTo(200);
    }

    @Test
    void onlyAnAdminsSessionMayBreakTheDemo() throws Exception {
        Recorder demo = new Recorder(new CopyOnWriteArrayList<>());
        server.offer(demo);

        String reader = session("reader");
        assertThat(status("POST", "/ui/demo/split", reader)).isEqualTo(403);
        assertThat(send(server.address(), "GET", "/ui/status", reader).body()).doesNotContain("demo");
        assertThat(status("POST", "/ui/demo/split", session("admin"))).isEqualTo(200);
        assertThat(demo.calls()).containsExactly("opened", "split");
    }

    @Test
    void thePageComesWithItsPolicyAndNoCookieAndNothingElseOnTheClassPathIsServed() throws Exception {
        HttpResponse<String> page = send(server.address(), "GET", "/ui/", "");
        assertThat(page.body()).startsWith("<!doctype html>");
        assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                .contains("default-src 'none'", "frame-ancestors 'none'")
                .doesNotContain("unsafe");
        assertThat(page.headers().firstValue("Referrer-Policy")).contains("no-referrer");
        assertThat(send(server.address(), "POST", "/ui/session", code("admin"))
                        .headers()
                        .map())
                .doesNotContainKeys("set-cookie", "access-control-allow-origin");
        assertThat(status("OPTIONS", "/ui/v1/query", "")).isEqualTo(401);

        assertThat(status("GET", "/", "")).isEqualTo(302);
        for (String name : List.of("Asset.class", "absent.js", "..%2fRouter.class", "../dashboard/main.js")) {
            assertThat(status("GET", "/ui/" + name, "")).as(name).isIn(401, 404);
        }
        assertThat(send(server.serveProbes(ANY_PORT), "GET", "/ui/", "").statusCode())
                .isEqualTo(404);
    }

    private String code(String token) throws Exception {
        return field("/ui/links", token, "path").replace("/ui/#code=", "");
    }

    private String session(String token) throws Exception {
        return field("/ui/session", code(token), "session");
    }

    private String field(String path, String secret, String name) throws Exception {
        String reply = send(server.address(), "POST", path, secret).body();
        return requireNonNull(Json.fields(reply).get(name), reply).display();
    }

    private int status(String method, String target, String secret) throws Exception {
        return send(server.address(), method, target, secret).statusCode();
    }

    private static HttpResponse<String> send(InetSocketAddress to, String method, String target, String secret)
            throws Exception {
        HttpRequest request = Loopback.request(to, method, target, secret, "").build();
        return HTTP.send(request, HttpResponse.BodyHandlers.ofString());
    }

    private record Recorder(List<String> calls) implements FaultControls {
        @Override
        public void opened() {
            calls.add("opened");
        }

        @Override
        public List<String> killed() {
            return List.of();
        }

        @Override
        public List<String> cutOff() {
            return List.of();
        }

        @Override
        public void kill(String host) {
            calls.add("kill");
        }

        @Override
        public void revive(String host) {
            calls.add("revive");
        }

        @Override
        public void split() {
            calls.add("split");
        }

        @Override
        public void heal() {
            calls.add("heal");
        }
    }
}
