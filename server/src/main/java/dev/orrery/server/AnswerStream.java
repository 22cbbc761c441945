package dev.orrery.server;

import static java.util.Objects.requireNonNull;

import dev.orrery.agent.AnswerListener;
import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.HostMemory;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The events for one client that watches a query. Only the newest unsent event is kept, so a slow client uses bounded
 * memory and skips to the latest answer. All the clients that are sent one large answer share its bytes.
 */
final class AnswerStream extends EventStream implements AnswerListener {
    private final Function<Answer, AnswerJsonCache.Encoded> encoder;
    private @Nullable Runnable next;

    AnswerStream(HostMemory memory, Function<Answer, AnswerJsonCache.Encoded> encoder) {
        super(memory);
        this.encoder = encoder;
    }

    @Override
    public void changed(Answer answer) {
        offer(() -> next = () -> sendAnswer(answer));
    }

    private void sendAnswer(Answer answer) {
        try {
            AnswerJsonCache.Encoded json = memory.run(WORK, () -> encoder.apply(answer));
            sendEvent(json.beforeAge(), out -> json.writeFromAge(answer.ageMillis(), out));
        } catch (OrreryException noRoom) {
            send(giveUp(noRoom));
        }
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
        next = () -> send(encode(event));
    }

    @Override
    void dropWaiting() {
        next = null;
    }

    @Override
    boolean hasWaiting() {
        return next != null;
    }

    @Override
    void sendWaiting() {
        Runnable sending = requireNonNull(next);
        next = null;
        sending.run();
    }
}
