package dev.orrery.server;

import static dev.orrery.server.Loopback.ANY_PORT;
import static dev.orrery.server.Loopback.HTTP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.Network;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class ReadinessTest {
    private final Network network = Network.inMemory();
    private final String key = Agent.newKey();

    @Test
    void anAgentThatPeersCannotReachIsLiveButNotReady() throws Exception {
        try (Agent seed = builder("/a").bind("10.0.0.1").start();
                Agent wrong = builder("/b")
                        .bind("10.0.0.2")
                        .advertise("10.0.0.9")
                        .join(seed.address())
                        .start();
                ApiServer server = new ApiServer(wrong, ANY_PORT, "the-token-of-this-test", () -> {})) {
            HttpResponse<String> refusal = await().atMost(Duration.ofSeconds(50))
                    .until(() -> get(server, "/readyz"), reply -> reply.body().contains("cannot reach the agent"));

            assertThat(refusal.statusCode()).isEqualTo(503);
            assertThat(get(server, "/healthz").statusCode()).isEqualTo(200);
            HttpResponse<String> partial = get(server, "/readyz?allow_partial=true");
            assertThat(partial.statusCode()).isEqualTo(200);
            assertThat(Json.fields(partial.body())).containsKey("unreachable");
        }
    }

    private AgentBuilder builder(String name) {
        return Agent.builder().name(name).key(key).network(network).failureTimeout(Duration.ofSeconds(1));
    }

    private static HttpResponse<String> get(ApiServer server, String path) throws Exception {
        URI uri = URI.create("http://127.0.0.1:" + server.address().getPort() + path);
        return HTTP.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
    }
}
