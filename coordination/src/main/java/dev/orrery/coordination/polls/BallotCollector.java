package dev.orrery.coordination.polls;

import dev.orrery.api.Coverage;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Scheduler;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Broadcast;
import dev.orrery.protocol.services.Responses;
import dev.orrery.protocol.services.Services;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks every host what it holds of a vote or a barrier. */
final class BallotCollector {
    private static final String TOPIC = "collect ballots";

    /** The latest round, and the one before, whose last waiters may not have heard that it ended. */
    private static final int LATEST_ROUNDS = 2;

    private final Scheduler scheduler;
    private final Broadcast broadcast;
    private final BallotStore ballotStore;

    BallotCollector(Services services, BallotStore ballotStore) {
        this.scheduler = services.scheduler();
        this.broadcast = services.broadcast();
        this.ballotStore = ballotStore;
        broadcast.respond(TOPIC, (sender, in) -> report(PollId.read(in), in.varint()));
    }

    /** Collects the latest rounds, and the round that {@link #find} gives for a generation. */
    void collect(PollId subject, long generation, BiConsumer<List<RoundPart>, Responses> done) {
        ByteWriter out = new ByteWriter();
        subject.write(out);
        broadcast.ask(Audience.EVERYONE, TOPIC, out.varint(generation).toByteArray(), responses -> {
            List<RoundPart> parts = new ArrayList<>();
            List<String> missing = new ArrayList<>(responses.missing());
            responses.replies().forEach((host, reply) -> {
                try {
                    List<RoundPart> held = RoundPart.readAll(new ByteReader(reply), scheduler.now());
                    if (!held.stream().allMatch(part -> part.subject().equals(subject))) {
                        throw new MalformedException("it is about another name");
                    }
                    parts.addAll(held);
                } catch (MalformedException unreadable) {
                    missing.add(host);
                }
            });
            done.accept(
                    parts,
                    new Responses(
                            responses.replies(),
                            new Coverage(responses.hosts(), missing, responses.failed()),
                            responses.error()));
        });
    }

    /**
     * The round of a generation. If there is none, a later round that has expired, which shows that this one has too.
     */
    static Optional<PollRound> find(NavigableMap<Long, PollRound> rounds, long generation, long now) {
        return rounds.tailMap(generation, true).values().stream()
                .filter(round -> round.generation == generation || !round.isLive(now))
                .findFirst();
    }

    private byte @Nullable [] report(PollId subject, long generation) {
        NavigableMap<Long, PollRound> rounds = ballotStore.rounds(subject);
        if (rounds.isEmpty()) {
            return null;
        }
        Stream<PollRound> latest = rounds.descendingMap().values().stream().limit(LATEST_ROUNDS);
        Stream<PollRound> named = generation == 0 ? Stream.empty() : find(rounds, generation, scheduler.now()).stream();
        List<RoundPart> parts = Stream.concat(latest, named)
                .distinct()
                .flatMap(round -> round.parts().stream())
                .toList();
        return RoundPart.write(parts, new ByteWriter(), scheduler.now()).toByteArray();
    }
}
