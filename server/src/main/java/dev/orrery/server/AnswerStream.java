package dev.orrery.server;

import static java.util.Objects.requireNonNull;

import dev.orrery.agent.AnswerListener;
import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.HostMemory;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The events for one client that watches a query. Only the newest unsent event is kept, so a slow client uses bounded
 * memory and skips to the latest answer.
 */
final class AnswerStream extends EventStream implements AnswerListener {
    private final BiConsumer<Answer, ByteWriter> encoder;
    private @Nullable Consumer<ByteWriter> next;

    AnswerStream(HostMemory memory, BiConsumer<Answer, ByteWriter> encoder) {
        super(memory);
        this.encoder = encoder;
    }

    @Override
    public void changed(Answer answer) {
        add(event("", out -> encoder.accept(answer, out)));
    }

    @Override
    public void failed(OrreryException reason) {
        addError(reason);
    }

    @Override
    public void ended(OrreryException reason) {
        end(reason);
    }

    @Override
    void keep(Consumer<ByteWriter> event) {
        next = event;
    }

    @Override
    boolean hasWaiting() {
        return next != null;
    }

    @Override
    byte[] takeWaiting() {
        Consumer<ByteWriter> event = requireNonNull(next);
        next = null;
        return encode(event);
    }
}
