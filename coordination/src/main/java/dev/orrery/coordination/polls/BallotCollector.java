package dev.orrery.coordination.polls;

import dev.orrery.api.Coverage;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Responses;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks every host what it holds of a vote or a barrier. */
final class BallotCollector {
    private static final String TOPIC = "census";

    /** The latest round, and the one before, whose last waiters may not have heard that it ended. */
    private static final int LATEST_ROUNDS = 2;

    private final Platform platform;
    private final BallotStore ballotStore;

    BallotCollector(Platform platform, BallotStore ballotStore) {
        this.platform = platform;
        this.ballotStore = ballotStore;
        platform.respond(TOPIC, (sender, in) -> report(PollId.read(in), in.varint()));
    }

    /** Gathers the latest rounds, and that of a generation or else the expired one that stands for it. */
    void take(PollId subject, long generation, BiConsumer<List<Extract>, Responses> done) {
        ByteWriter out = new ByteWriter();
        subject.write(out);
        platform.ask(Audience.EVERYONE, TOPIC, out.varint(generation).toByteArray(), responses -> {
            List<Extract> extracts = new ArrayList<>();
            List<String> missing = new ArrayList<>(responses.missing());
            responses.replies().forEach((host, reply) -> {
                try {
                    List<Extract> held = Extract.readAll(new ByteReader(reply), platform.now());
                    if (!held.stream().allMatch(extract -> extract.subject().equals(subject))) {
                        throw new MalformedException("it is about another name");
                    }
                    extracts.addAll(held);
                } catch (MalformedException unreadable) {
                    missing.add(host);
                }
            });
            done.accept(
                    extracts,
                    new Responses(
                            responses.replies(),
                            new Coverage(responses.hosts(), missing, responses.failed()),
                            responses.error()));
        });
    }

    /** The round of a generation; failing that, a later one that expired, since it too must then have. */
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
        Stream<PollRound> named = generation == 0 ? Stream.empty() : find(rounds, generation, platform.now()).stream();
        List<Extract> extracts = Stream.concat(latest, named)
                .distinct()
                .flatMap(round -> round.extracts().stream())
                .toList();
        return Extract.write(extracts, new ByteWriter(), platform.now()).toByteArray();
    }
}
