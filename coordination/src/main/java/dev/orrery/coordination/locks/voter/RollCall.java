package dev.orrery.coordination.locks.voter;

import dev.orrery.coordination.locks.VoterStatus;
import dev.orrery.coordination.locks.wire.Timers;
import dev.orrery.protocol.Posts;
import dev.orrery.protocol.support.Recent;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Asks other voters for their {@link Presence}, answers them, and remembers recent answers. */
final class RollCall {
    private static final String TOPIC = "locks.roll";
    private static final long MEMORY_MILLIS = 3_000;
    private static final int MAX_REMEMBERED = 64;

    private final Posts posts;
    private final Journal journal;
    private final List<String> named;
    private final Supplier<VoterStatus.Role> role;
    private final Recent<String, Presence> answers;

    RollCall(
            Posts posts,
            Timers timers,
            Journal journal,
            List<String> named,
            Supplier<VoterStatus.Role> role,
            Consumer<Presence> listener) {
        this.posts = posts;
        this.journal = journal;
        this.named = named;
        this.role = role;
        this.answers = new Recent<>(timers.time(), MEMORY_MILLIS, MAX_REMEMBERED);
        posts.handle(TOPIC, (sender, bytes) -> {
            Presence presence = Presence.decode(bytes);
            timers.soon(() -> {
                if (presence.answers() == journal.seat().id()) {
                    answers.put(sender, presence);
                }
                listener.accept(presence);
                if (presence.answers() == 0) {
                    byte[] answer = presence(presence.seat().id());
                    journal.whenDurable(() -> posts.tell(sender, TOPIC, answer));
                }
            });
        });
    }

    void call(String voter) {
        byte[] question = presence(0);
        journal.whenDurable(() -> posts.ask(voter, TOPIC, question));
    }

    /** Null unless it has answered this seat lately. */
    @Nullable
    Presence answer(String voter) {
        return answers.get(voter);
    }

    private byte[] presence(long answering) {
        return new Presence(journal.seat(), answering, role.get(), named, journal.charter()).encode();
    }
}
