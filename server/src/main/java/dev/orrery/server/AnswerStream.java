package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.AnswerListener;
import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The events for one client that watches a query. Only the newest unsent event is kept, so a slow client uses bounded
 * memory and skips to the latest answer.
 */
final class AnswerStream extends EventStream implements AnswerListener {
    private final Function<Answer, String> encoder;
    private @Nullable Supplier<String> next;

    AnswerStream(Function<Answer, String> encoder) {
        this.encoder = encoder;
    }

    @Override
    public void changed(Answer answer) {
        add(() -> event("", encoder.apply(answer)));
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
    void keep(Supplier<String> event) {
        next = event;
    }

    @Override
    boolean hasWaiting() {
        return next != null;
    }

    @Override
    byte[] takeWaiting() {
        String event = requireNonNull(next).get();
        next = null;
        return event.getBytes(UTF_8);
    }
}
