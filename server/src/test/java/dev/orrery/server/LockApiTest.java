package dev.orrery.server;

import static dev.orrery.server.Loopback.ANY_PORT;
import static dev.orrery.server.Loopback.HTTP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.api.Value;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class LockApiTest {

    private final Agent agent =
            Agent.builder().name("/a").voters("/a").voterWithoutDisk().start();
    private final ApiServer server = new ApiServer(agent, ANY_PORT, "token", agent::close);

    @AfterEach
    void stop() {
        server.close();
        agent.close();
    }

    @Test
    void aLeaseIsTakenQueuedForRenewedAndReleased() {
        String path = "/v1/locks/Jobs%2Fbackup";
        Map<String, Value> first = ok("POST", path, "{\"ttl_ms\": 60000}");
        assertThat(first).containsOnlyKeys("name", "held", "lease", "fence", "valid_ms");
        assertThat((Long) first.get("valid_ms").toJava()).isBetween(50_000L, 60_000L);
        refused(409, "the lock jobs/backup is held by /a", "POST", path, "");
        Map<String, Value> second = ok("POST", path, "{\"queue\": true}");
        assertThat(second).containsEntry("held", Value.of(false)).doesNotContainKey("fence");
        assertThat(ok("GET", "/v1/locks", "").get("rows").toJson())
                .isEqualTo("[[\"jobs/backup\",\"/a\"," + first.get("fence").toJson() + ",1]]");

        CompletableFuture<HttpResponse<String>> turn =
                send("POST", path + "/renew", lease(second, ", \"wait_ms\": 30000"));
        assertThat(ok("POST", path + "/renew", lease(first, ""))).containsEntry("fence", first.get("fence"));
        assertThat(turn).isNotDone();
        ok("POST", path + "/release", lease(first, ""));
        assertThat((Long) Json.fields(turn.join().body()).get("fence").toJava())
                .isGreaterThan((Long) first.get("fence").toJava());
        refused(404, "run out or been released", "POST", path + "/renew", lease(first, ""));
        ok("POST", path + "/release", lease(first, ""));
        refused(409, "held by", "POST", path, "");
    }

    @Test
    void moreRequestsCanWaitThanThereAreWorkers() {
        ok("POST", "/v1/locks/job", "{\"ttl_ms\": 60000}");
        for (int i = 0; i < 140; i++) {
            send("POST", "/v1/locks/job", "{\"wait_ms\": 30000}");
        }
        await().untilAsserted(() ->
                assertThat(ok("GET", "/v1/locks", "").get("rows").toJson()).endsWith(",140]]"));
        assertThat(ok("GET", "/v1/voters", "").get("rows").toJson()).isEqualTo("[[\"/a\",\"leader\",null]]");
    }

    @Test
    void aClientThatDisconnectsWhileItWaitsLeavesTheQueue() throws IOException {
        ok("POST", "/v1/locks/job", "{\"ttl_ms\": 3600000}");
        try (Socket take = post("/v1/locks/job", "{\"ttl_ms\": 3600000, \"wait_ms\": 30000, \"queue\": true}")) {
            awaitWaiting(1);
        }
        awaitWaiting(0);

        Map<String, Value> place = ok("POST", "/v1/locks/job", "{\"ttl_ms\": 3600000, \"queue\": true}");
        // Nothing shows that a renewal has begun to wait, and one that is cut off sooner is never read.
        await().until(() -> {
            try (Socket renew = post("/v1/locks/job/renew", lease(place, ", \"wait_ms\": 30000"))) {
                return waiting().endsWith(",0]]");
            }
        });
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"/v1/locks/job | {}", "/v1/barriers/start | {\"count\": 1}", "/v1/topics/news | {\"data\": \"a\"}"
            })
    void aRequestThatWaitsForABusyNodeDoesNotHoldUpThePort(String path, String body)
            throws ReflectiveOperationException {
        ok("GET", "/v1/locks", "");
        ReentrantLock nodeLock = (ReentrantLock) field(field(agent, "loop"), "lock");
        CompletableFuture<HttpResponse<String>> waiting;
        nodeLock.lock();
        try {
            waiting = send("POST", path, body);
            await().until(() -> Thread.getAllStackTraces().entrySet().stream()
                    .anyMatch(thread -> nodeLock.hasQueuedThread(thread.getKey())
                            && Arrays.stream(thread.getValue())
                                    .anyMatch(frame ->
                                            frame.getClassName().startsWith(ApiServer.class.getPackageName()))));

            assertThat(send("GET", "/healthz", "")).succeedsWithin(Duration.ofSeconds(20));
        } finally {
            nodeLock.unlock();
        }
        assertThat(waiting.join().statusCode()).isEqualTo(200);
    }

    @Test
    void badRequestsAreRefusedWithTheirCause() {
        refused(400, "a lock's name", "POST", "/v1/locks/a%20b", "");
        refused(400, "a second to an hour", "POST", "/v1/locks/a", "{\"ttl_ms\": 9223372036854775807}");
        refused(400, "a whole number", "POST", "/v1/locks/a", "{\"ttl_ms\": \"10s\"}");
        refused(400, "wait_ms must be", "POST", "/v1/locks/a", "{\"wait_ms\": 30001}");
        refused(400, "unknown field", "POST", "/v1/locks/a", "{\"ttl\": 5}");
        refused(400, "limited to 4096 bytes", "POST", "/v1/locks/a", " ".repeat(5000));
        refused(400, "not a lease", "POST", "/v1/locks/a/renew", "{\"lease\": \"7\"}");
        refused(404, "/b is not a voter", "POST", "/v1/voters/replace", "{\"name\": \"/b\"}");
        refused(405, "only POST", "GET", "/v1/locks/a", "");
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }

    private void awaitWaiting(int count) {
        await().until(() -> waiting().endsWith("," + count + "]]"));
    }

    private String waiting() {
        return ok("GET", "/v1/locks", "").get("rows").toJson();
    }

    private Socket post(String path, String body) throws IOException {
        URI uri = Loopback.request(server.address(), "POST", path, "token", body)
                .build()
                .uri();
        Socket socket = new Socket(uri.getHost(), uri.getPort());
        String head = "POST " + path + " HTTP/1.1\r\nHost: " + uri.getAuthority()
                + "\r\nAuthorization: Bearer token\r\nContent-Length: " + body.length() + "\r\n\r\n";
        socket.getOutputStream().write((head + body).getBytes(StandardCharsets.UTF_8));
        return socket;
    }

    private static String lease(Map<String, Value> ticket, String more) {
        return "{\"lease\": " + ticket.get("lease").toJson() + more + "}";
    }

    private Map<String, Value> ok(String method, String path, String body) {
        HttpResponse<String> response = send(method, path, body).join();
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return Json.fields(response.body());
    }

    private void refused(int status, String words, String method, String path, String body) {
        HttpResponse<String> response = send(method, path, body).join();
        assertThat(response.body()).contains(words);
        assertThat(response.statusCode()).isEqualTo(status);
    }

    private CompletableFuture<HttpResponse<String>> send(String method, String path, String body) {
        return HTTP.sendAsync(
                Loopback.request(server.address(), method, path, "token", body).build(),
                HttpResponse.BodyHandlers.ofString());
    }
}
