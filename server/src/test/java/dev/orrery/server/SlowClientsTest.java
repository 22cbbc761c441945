package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.Coverage;
import dev.orrery.api.Value;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.junit.jupiter.api.Test;

class SlowClientsTest {
    private static final int BUDGET_BYTES = 8 << 20;
    private static final int ANSWER_BYTES = 300_000;

    private final HostMemory memory = new HostMemory("/a", new MemoryBudget(BUDGET_BYTES));
    private final AnswerJsonCache cache = new AnswerJsonCache(memory.caches(), () -> 0);

    /** Takes nothing until it is told to read. */
    private static final class Client implements DataStreamChannel {
        private final ByteArrayOutputStream received = new ByteArrayOutputStream();
        private final EventStream stream;
        private boolean reading;

        Client(EventStream stream) throws IOException {
            this.stream = stream;
            stream.produce(this);
        }

        String read() throws IOException {
            reading = true;
            while (stream.available() > 0) {
                stream.produce(this);
            }
            return received.toString(UTF_8);
        }

        @Override
        public int write(ByteBuffer source) {
            byte[] bytes = new byte[reading ? source.remaining() : 0];
            source.get(bytes);
            received.writeBytes(bytes);
            return bytes.length;
        }

        @Override
        public void requestOutput() {}

        @Override
        public void endStream() {}

        @Override
        public void endStream(List<? extends Header> trailers) {}
    }

    private static Answer answer(int version) {
        List<List<Value>> rows = List.of(List.of(Value.of(version + "x".repeat(ANSWER_BYTES))));
        return new Answer("/", List.of("s"), rows, Coverage.NONE, 7, List.of());
    }

    private Client watch(Answer answer) throws IOException {
        AnswerStream stream = new AnswerStream(memory, latest -> cache.get("q", latest));
        stream.changed(answer);
        return new Client(stream);
    }

    @Test
    void watchersOfOneAnswerShareItsBytes() throws IOException {
        Answer answer = answer(0);
        List<Client> clients = new ArrayList<>();
        for (int i = 0; i < 500; i++) {
            clients.add(watch(answer));
        }
        assertThat(memory.unsent().usedBytes()).isBetween((long) ANSWER_BYTES, 2L * ANSWER_BYTES);
        assertThat(clients.get(499).read())
                .isEqualTo("data: " + AnswerJson.of(answer).toJson() + "\n\n");
        clients.forEach(client -> client.stream.releaseResources());
        assertThat(memory.unsent().usedBytes()).isZero();
    }

    @Test
    void clientsThatDoNotReadKeepAtMostHalfOfTheBudget() throws IOException {
        List<Client> clients = new ArrayList<>();
        for (int version = 0; version < 30; version++) {
            clients.add(watch(answer(version)));
        }
        LosslessStream subscription = new LosslessStream(memory);
        subscription.post("", Value.of("x".repeat(ANSWER_BYTES)));
        clients.add(new Client(subscription));

        assertThat(memory.unsent().usedBytes()).isLessThan(BUDGET_BYTES / 2);
        for (Client refused : clients.subList(29, 31)) {
            assertThat(refused.read()).startsWith("event: error").contains("/a has too little memory for this event");
            assertThat(refused.stream.isEnding()).isTrue();
        }
        assertThatThrownBy(() -> new BufferedBody("text/plain", out -> out.raw(new byte[ANSWER_BYTES])).encode(memory))
                .hasMessageContaining("too little memory for this response");
        BufferedBody small = new BufferedBody("text/plain", out -> out.raw(new byte[10_000]));
        small.encode(memory);

        small.releaseResources();
        clients.forEach(client -> client.stream.releaseResources());
        assertThat(memory.unsent().usedBytes()).isZero();
    }
}
