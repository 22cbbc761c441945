package dev.orrery.coordination.polls;

import static dev.orrery.protocol.OrreryException.Kind.CONFLICT;
import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.protocol.Audience;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.Platform;
import dev.orrery.protocol.Posts;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Records the ballots that hosts bring, and tells a barrier's waiters when it is full. */
final class Clerk {
    /** How long a census is relied on, unless the hub moves or hosts return first. */
    private static final long CENSUS_MILLIS = 60_000;

    /** The same for one that some live hosts did not answer. */
    private static final long PARTIAL_CENSUS_MILLIS = 3_000;

    private static final long WAITER_MILLIS = 5 * Petition.REPEAT_MILLIS;

    /** More waiters than this are released by one message down the tree. */
    private static final int MAX_TOLD_SINGLY = 128;

    /** There each message crosses many hops, which one message down the tree crosses once. */
    private static final int MAX_TOLD_SINGLY_IN_MESH = 8;

    private record Question(Subject subject, long generation) {}

    private record Waiter(Petition petition, long untilMillis) {}

    private final Platform platform;
    private final Posts posts;
    private final Ledger ledger;
    private final Keepers keepers;
    private final Census census;
    private final Scrutineer scrutineer;
    private final Lobby lobby;

    /** The generation from which the ledger is known to hold all that the fleet did. */
    private final Map<Subject, Long> informedFrom = new HashMap<>(2);

    private final Map<Question, Map<Long, Petition>> awaitingCensus = new HashMap<>(2);
    private final Map<Round, Map<Long, Waiter>> waiters = new HashMap<>(2);
    private String hub = "";
    private long hostsAlive;

    Clerk(Platform platform, Ledger ledger, Keepers keepers, Census census, Scrutineer scrutineer) {
        this.scrutineer = scrutineer;
        this.lobby = new Lobby(platform);
        this.platform = platform;
        this.posts = platform.posts();
        this.ledger = ledger;
        this.keepers = keepers;
        this.census = census;
        ledger.listen((round, news, source) -> changed(round));
        platform.observe(() -> {
            if (!informedFrom.isEmpty()) {
                long alive = platform.headcount().alive();
                if (alive > hostsAlive || !platform.hub().equals(hub)) {
                    informedFrom.clear();
                }
                hostsAlive = alive;
            }
        });
    }

    void receive(String sender, ByteReader in) {
        Petition petition = Petition.read(in, platform.now());
        if (!petition.ballot().host().equals(sender)) {
            throw new MalformedException(sender + " brought another host's ballot");
        }
        if (!petition.subject().allowsCount(petition.count())) {
            throw new MalformedException("a count breaks the rules of " + petition.subject());
        }
        if (!scrutineer.isSwamped() && ledger.isPlausible(Math.max(petition.generation(), petition.passed()))) {
            ledger.admit(petition.known(), Source.self(platform), () -> examine(petition));
        }
    }

    /** A ballot is signed for one generation, so one that names none is only a question. */
    private void examine(Petition petition) {
        long generation = petition.generation();
        List<Extract> signed = generation == 0 ? List.of() : List.of(petition.extract(generation, platform.now()));
        scrutineer.examine(signed, ledger::round, verdict -> {
            if (verdict.forged().isEmpty()) {
                consider(petition);
            } else {
                refuse(
                        petition,
                        new OrreryException(UNAVAILABLE, platform.name() + " does not accept the ballot's signature"));
            }
        });
    }

    private void consider(Petition petition) {
        Long from = informedFrom.get(petition.subject());
        if (from != null && (petition.generation() == 0 || petition.generation() >= from)) {
            decide(petition);
        } else {
            inform(new Question(petition.subject(), petition.generation()), petition);
        }
    }

    private void inform(Question question, Petition petition) {
        Map<Long, Petition> queue = awaitingCensus.computeIfAbsent(question, unused -> new LinkedHashMap<>());
        boolean first = queue.isEmpty();
        queue.put(petition.box(), petition);
        if (!first) {
            return;
        }
        Subject subject = question.subject;
        census.take(subject, question.generation, (extracts, responses) -> {
            OrreryException error = responses.error();
            if (error != null) {
                awaitingCensus.remove(question);
                queue.values().forEach(waiting -> refuse(waiting, error));
                return;
            }
            ledger.admit(extracts, Source.self(platform), () -> {
                awaitingCensus.remove(question);
                NavigableMap<Long, Round> rounds = ledger.rounds(subject);
                hub = platform.hub();
                hostsAlive = informedFrom.isEmpty() ? platform.headcount().alive() : hostsAlive;
                if (informedFrom.putIfAbsent(subject, rounds.isEmpty() ? 0 : rounds.lastKey()) == null) {
                    platform.after(
                            responses.missing().isEmpty() ? CENSUS_MILLIS : PARTIAL_CENSUS_MILLIS,
                            () -> informedFrom.remove(subject));
                }
                queue.values().forEach(this::decide);
            });
        });
    }

    private void decide(Petition petition) {
        long generation = petition.generation() > 0 ? petition.generation() : current(petition);
        Round round = ledger.round(petition.subject(), generation);
        if (platform.isCutOff()
                && (round == null || round.ballotsOf(petition.ballot().voter()).isEmpty())) {
            // It could not be copied, and might clash with a ballot that the fleet holds. The petition will come again.
            return;
        }
        if (petition.generation() > 0 || !hasMissed(petition, round)) {
            assign(petition, generation);
            return;
        }
        int waiting = lobby.enter(petition);
        if (waiting < petition.count()) {
            answer(
                    petition,
                    Petition.Ruling.MISSED,
                    out -> out.varint(generation).varint(waiting));
        } else {
            lobby.empty(petition.subject()).forEach(guest -> assign(guest, generation + 1));
        }
    }

    private boolean hasMissed(Petition petition, @Nullable Round round) {
        return round != null
                && round.isReleased()
                && !petition.hasArrivedAt(round)
                && (round.count() != petition.count() || platform.now() - round.openedAt() >= petition.lateMillis());
    }

    private void assign(Petition petition, long generation) {
        if (petition.generation() == 0 && (platform.certified() || generation != petition.presumed())) {
            answer(petition, Petition.Ruling.SIGN, out -> out.varint(generation));
            return;
        }
        try {
            Round round = record(petition, generation);
            if (petition.subject().isBarrier() && !round.isReleased()) {
                hold(round, petition);
            }
            confirm(round, petition);
        } catch (OrreryException refusal) {
            refuse(petition, refusal);
        }
    }

    private Round record(Petition petition, long generation) {
        long now = platform.now();
        Subject subject = petition.subject();

        Round round = Census.find(ledger.rounds(subject), generation, now).orElse(null);
        List<Ballot> ballot = List.of(petition.ballot());
        if (round == null) {
            if (!ledger.makeRoom()) {
                throw new OrreryException(
                        UNAVAILABLE,
                        "the fleet holds its limit of " + Ledger.MAX_ROUNDS
                                + " votes and barriers; give a shorter --retain");
            }
            return ledger.merge(petition.extract(generation, now), Source.self(platform));
        }
        if (!round.isLive(now)) {
            throw subject.expired(generation);
        }
        if (round.count() != petition.count()) {
            throw new OrreryException(
                    CONFLICT,
                    "generation " + generation + " of " + subject + " waits for " + round.count() + ", not "
                            + petition.count() + "; give that --count, or --generation " + (generation + 1)
                            + " to start afresh");
        }
        for (Ballot cast : round.ballotsOf(petition.ballot().voter())) {
            if (!subject.isBarrier() && !cast.agreesWith(petition.ballot())) {
                throw new OrreryException(
                        CONFLICT,
                        cast.host() + " has voted '" + cast.choice() + "' with weight " + cast.weight()
                                + " in generation "
                                + generation + " of " + subject + ", and a ballot cannot be changed; --generation "
                                + (generation + 1) + " starts afresh");
            }
        }
        return ledger.merge(round.extract(ballot), Source.self(platform));
    }

    /** The latest generation, unless it expired or this waiter has passed it; but first one that it is still waiting at. */
    private long current(Petition petition) {
        long now = platform.now();
        NavigableMap<Long, Round> later = ledger.rounds(petition.subject()).tailMap(petition.passed(), false);
        if (later.isEmpty()) {
            return petition.passed() + 1;
        }
        if (petition.subject().isBarrier()) {
            for (Round round : later.descendingMap().values()) {
                boolean arrived = round.isReleased()
                        ? petition.hasArrivedAt(round)
                        : !round.ballotsOf(petition.ballot().voter()).isEmpty();
                if (round.isLive(now) && arrived) {
                    return round.generation;
                }
            }
        }
        Round latest = later.lastEntry().getValue();
        return latest.isLive(now) ? latest.generation : latest.generation + 1;
    }

    private void hold(Round round, Petition petition) {
        if (!waiters.containsKey(round)) {
            platform.after(WAITER_MILLIS, () -> dismissSilent(round));
        }
        waiters.computeIfAbsent(round, unused -> new LinkedHashMap<>())
                .put(petition.box(), new Waiter(petition, platform.now() + WAITER_MILLIS));
    }

    private void dismissSilent(Round round) {
        Map<Long, Waiter> waiting = waiters.get(round);
        if (waiting != null) {
            waiting.values().removeIf(waiter -> waiter.untilMillis <= platform.now());
            if (waiting.isEmpty()) {
                waiters.remove(round);
            } else {
                platform.after(WAITER_MILLIS, () -> dismissSilent(round));
            }
        }
    }

    private void changed(Round round) {
        if (round.subject.isBarrier() && !round.isReleased()) {
            lobby.empty(round.subject).forEach(guest -> platform.soon(() -> decide(guest)));
        }
        release(round);
    }

    private void release(Round round) {
        Map<Long, Waiter> waiting = round.isReleased() ? waiters.remove(round) : null;
        if (waiting != null && waiting.size() <= (platform.isMesh() ? MAX_TOLD_SINGLY_IN_MESH : MAX_TOLD_SINGLY)) {
            waiting.values().forEach(waiter -> confirm(round, waiter.petition));
        } else if (waiting != null) {
            Extract extract = round.extract(List.of());
            // A waiter that this misses hears when it next repeats its petition.
            keepers.store("", error -> {
                if (error == null) {
                    ByteWriter out = new ByteWriter().fixed64(platform.run());
                    extract.write(out, platform.now());
                    platform.ask(Audience.EVERYONE, Petition.RELEASE_TOPIC, out.toByteArray(), unused -> {});
                }
            });
        }
    }

    /** Says only what is on a disk, besides the voter's, by the time that it is said. */
    private void confirm(Round round, Petition petition) {
        Extract extract = round.extract(List.of());
        keepers.store(petition.ballot().host(), error -> {
            if (error == null) {
                answer(
                        petition,
                        Petition.Ruling.RECORDED,
                        out -> extract.write(out.fixed64(platform.run()), platform.now()));
            } else {
                refuse(petition, new OrreryException(UNAVAILABLE, platform.name() + " cannot store ballots: " + error));
            }
        });
    }

    private void refuse(Petition petition, OrreryException refusal) {
        answer(
                petition,
                Petition.Ruling.REFUSED,
                out -> out.varint(refusal.kind().ordinal()).text(String.valueOf(refusal.getMessage())));
    }

    private void answer(Petition petition, Petition.Ruling ruling, Consumer<ByteWriter> content) {
        posts.reply(petition.ballot().host(), petition.box(), out -> content.accept(out.varint(ruling.ordinal())));
    }
}
