package dev.orrery.coordination.locks.voter;

import dev.orrery.protocol.Posts;
import io.microraft.RaftEndpoint;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.PreVoteRequest;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteRequest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Exchanges {@linkplain Letter letters} with the other seats, and refuses those of a log that has gone back in time. */
final class Peers {
    private final Posts posts;
    private final Journal journal;
    private final Runs runs;
    private final long group;
    private final Map<RaftEndpoint, Runs.Mark> told = new HashMap<>();

    /** The seats that have accepted this run as the continuation of all that they have heard from this seat. */
    private final Set<RaftEndpoint> accepting = new HashSet<>();

    Peers(Posts posts, Journal journal, long group) {
        this.posts = posts;
        this.journal = journal;
        this.runs = journal.runs();
        this.group = group;
    }

    /** Whether the sender remembers a write by this seat that this log lacks. */
    boolean provesLogStale(Letter letter) {
        return letter.heard() != null && !runs.contains(letter.heard());
    }

    /** False for a late letter of an earlier run, and for one from a copy, which the answer to it will stop. */
    boolean accept(Letter letter) {
        if (letter.heard() != null && letter.heard().run() == runs.latest().run()) {
            accepting.add(letter.from());
        } else {
            accepting.remove(letter.from());
        }
        boolean accepted = runs.hear(letter.from().id(), letter.mark(), letter.runs());
        if (!accepted || (letter.message() == null && !letter.runs().isEmpty())) {
            send(letter.from(), null);
        }
        return accepted;
    }

    /** Those of the seats that have not accepted this run. */
    List<RaftEndpoint> doubters(List<RaftEndpoint> seats) {
        return seats.stream().filter(seat -> !accepting.contains(seat)).toList();
    }

    /** Tells each seat how far this log has come, if it may not know. Raft's followers never write to each other. */
    void announce(List<RaftEndpoint> seats) {
        told.keySet().retainAll(seats);
        accepting.retainAll(seats);
        for (RaftEndpoint seat : seats) {
            if (!accepting.contains(seat) || !runs.latest().equals(told.get(seat))) {
                send((Seat) seat, null);
            }
        }
    }

    /** The letter waits until all that the journal has been given is on the disk. */
    void send(Seat to, @Nullable RaftMessage message) {
        long lastIndex = journal.lastIndex();
        journal.whenDurable(() -> {
            List<Runs.Mark> all = accepting.contains(to) ? List.of() : runs.all();
            Letter letter = new Letter(
                    journal.seat(), group, to.id(), lastIndex, runs.latest(), all, runs.heardFrom(to.id()), message);
            told.put(to, letter.mark());
            if (message instanceof AppendEntriesRequest
                    || message instanceof PreVoteRequest
                    || message instanceof VoteRequest
                    || (message == null && !all.isEmpty())) {
                posts.ask(to.name(), Letter.TOPIC, letter.encode());
            } else {
                posts.tell(to.name(), Letter.TOPIC, letter.encode());
            }
        });
    }
}
