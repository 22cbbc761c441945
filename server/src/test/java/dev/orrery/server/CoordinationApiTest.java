package dev.orrery.server;

import static dev.orrery.server.Loopback.ANY_PORT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.api.Call;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only a raw connection shows. The command line's tests cover the rest of these endpoints. */
@Timeout(60)
class CoordinationApiTest {
    /** Less than the time between a stream's keep-alives, which would also show that a client has gone. */
    private static final Duration PROMPTLY = Duration.ofSeconds(10);

    private final Agent agent = Agent.builder().name("/a").start();
    private final ApiServer server = new ApiServer(agent, ANY_PORT, "token", () -> {});

    @AfterEach
    void close() {
        server.close();
        agent.close();
    }

    private Socket send(String request, String body) throws IOException {
        Socket socket =
                new Socket(server.address().getAddress(), server.address().getPort());
        String head = request + " HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer token\r\nConnection: close\r\n";
        socket.getOutputStream().write((head + "Content-Length: " + body.length() + "\r\n\r\n" + body).getBytes(UTF_8));
        return socket;
    }

    private String call(String request, String body) throws IOException {
        try (Socket socket = send(request, body)) {
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    private static String firstLineWith(String text, Socket socket) throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
        return lines.lines().filter(line -> line.contains(text)).findFirst().orElseThrow();
    }

    @Test
    void aCandidacyEndsWithItsConnection() throws IOException {
        try (Socket candidate = send("POST /v1/elections/e", "{\"priority\": -3}")) {
            assertThat(firstLineWith("data:", candidate))
                    .isEqualTo(
                            "data: {\"name\":\"e\",\"zone\":\"/\",\"leader\":\"/a\",\"priority\":-3,\"leading\":true}");
            candidate.shutdownOutput();
            await().atMost(PROMPTLY).until(() -> call("GET /v1/elections/e", "").contains("\"leader\":null"));
        }
    }

    @Test
    void aStreamHasOneReceiptForAllItsMessages() throws IOException {
        try (Socket subscriber = send("GET /v1/topics/t", "")) {
            firstLineWith("subscribed", subscriber);
            String large = "{\"stream\": \"s\", \"data\": \"" + "x".repeat(60_000) + "\"}";
            for (int i = 0; i < 150; i++) {
                assertThat(call("POST /v1/topics/t", large)).startsWith("HTTP/1.1 200");
            }
            assertThat(call("POST /v1/topics/T", "{\"stream\": \"s\"}"))
                    .contains("{\"messages\":150,\"delivered\":1,\"receivers\":[\"/a\"]");
            assertThat(call("POST /v1/topics/t", "{\"stream\": \"s\"}")).startsWith("HTTP/1.1 404");
        }
    }

    @Test
    void aCandidateResignsByItsId() throws IOException {
        try (Socket candidate = send("POST /v1/elections/e", "{\"id\": \"x\"}")) {
            await().until(() -> call("DELETE /v1/elections/E?id=x", "").startsWith("HTTP/1.1 200"));
            assertThat(call("GET /v1/elections/e", "")).contains("\"leader\":null");
            assertThat(new String(candidate.getInputStream().readAllBytes(), UTF_8))
                    .endsWith("0\r\n\r\n");
        }
        assertThat(call("DELETE /v1/elections/e?id=x", "")).contains(" 404 ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"resigns", "agent", "server"})
    void aLeadersStreamSaysThatItHasStoppedLeading(String cause) throws IOException {
        try (Socket candidate = send("POST /v1/elections/e", "{\"id\": \"x\"}")) {
            BufferedReader lines = new BufferedReader(new InputStreamReader(candidate.getInputStream(), UTF_8));
            assertThat(lines.lines().anyMatch(line -> line.contains("\"leading\":true")))
                    .isTrue();
            switch (cause) {
                case "resigns" -> call("DELETE /v1/elections/e?id=x", "");
                case "agent" -> agent.close();
                default -> server.close();
            }
            assertThat(lines.lines().filter(line -> line.startsWith("data:")).findFirst())
                    .contains(
                            "data: {\"name\":\"e\",\"zone\":\"/\",\"leader\":null,\"priority\":null,\"leading\":false}");
        }
    }

    @Test
    void aWaiterThatHungUpHasArrivedAndHasNotPassed() throws IOException {
        try (Socket waiter = send("POST /v1/barriers/b", "{\"count\": 3}")) {
            await().until(() -> call("POST /v1/barriers/b", "{\"count\": 3, \"party\": \"x\", \"timeout_ms\": 0}")
                    .matches("(?s)HTTP/1.1 504.*2 of 3 arrived.*"));
            waiter.shutdownOutput();
            try {
                assertThat(waiter.getInputStream().read()).isEqualTo(-1);
            } catch (IOException reset) {
                assertThat(reset).hasMessageContaining("reset");
            }
        }
        assertThat(call("POST /v1/barriers/b", "{\"count\": 3, \"party\": \"y\"}"))
                .startsWith("HTTP/1.1 200");
        assertThat(call("POST /v1/barriers/b", "{\"count\": 3}")).contains("\"generation\":1,\"arrived\":3");
        assertThat(call("GET /metrics", "")).contains("code=\"504\"").doesNotContain("code=\"500\"");
    }

    @Test
    void binaryDataTravelsAsBase64() throws IOException {
        try (Socket subscriber = send("GET /v1/topics/t", "")) {
            await().until(() ->
                    call("POST /v1/topics/t", "{\"data_base64\": \"/wA=\"}").contains("\"delivered\":1"));
            assertThat(firstLineWith("publisher", subscriber))
                    .isEqualTo("data: {\"publisher\":\"/a\",\"data_base64\":\"/wA=\"}");
        }
        agent.coordinator().handle("echo", Call::data);
        assertThat(call("POST /v1/calls/echo", "{\"where\": \"true\", \"data_base64\": \"/wA=\"}"))
                .contains("[[\"/a\",\"ok\",null,\"/wA=\"]]");
    }

    @Test
    void badFieldsAreRefusedByName() throws IOException {
        assertThat(call("POST /v1/barriers/b", "{}")).contains(" 400 ", "count");
        assertThat(call("POST /v1/barriers/b", "{\"count\": 1.5}")).contains(" 400 ", "whole number");
        assertThat(call("POST /v1/topics/t", "{\"data\": \"a\", \"messages\": []}"))
                .contains(" 400 ", "exactly one");
        assertThat(call("POST /v1/topics/t", "{\"messages\": [1]}")).contains(" 400 ", "list of strings");
        assertThat(call("POST /v1/topics/t", "{\"data_base64\": \"?\"}")).contains(" 400 ", "not Base64");
        assertThat(call("GET /v1/votes/v?quorum=4&electorate=3", "")).contains(" 400 ", "the quorum");
    }
}
