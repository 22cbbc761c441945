package dev.orrery.coordination;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.CallReply;
import dev.orrery.api.Consistency;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.Message;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Quorum;
import dev.orrery.coordination.locks.LockClaim;
import dev.orrery.coordination.locks.LockClient;
import dev.orrery.coordination.locks.voter.Voter;
import dev.orrery.coordination.polls.RoundOptions;
import dev.orrery.coordination.polls.TallyRules;
import dev.orrery.coordination.topics.Subscriber;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.queries.Watcher;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshShape;
import dev.orrery.protocol.testing.ZoneShape;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code -Dorrery.seeds=10000} runs more seeds, and {@code -Dorrery.seed=N} replays one. */
class ConsistencyTest {
    private static final Query VERSIONS = Query.compile(Chronicle.SQL, Limits.ONE_OFF);

    /** The ways in which B can learn of A's write. */
    enum Channel {
        STANDING,
        WATCH,
        ONE_OFF,
        MESSAGE,
        MULTICAST,
        CALL,
        VOTE,
        LOCK
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyLevelKeepsItsPromiseUnderRandomFaultsAndOnlySnapshotsAreCausal(boolean mesh) {
        Long one = Long.getLong("orrery.seed");
        LongStream seeds = one != null ? LongStream.of(one) : LongStream.range(0, Long.getLong("orrery.seeds", 12));
        ConsistencyRun.Counts counts = seeds.parallel()
                .mapToObj(seed -> new ConsistencyRun(seed, mesh ? MeshShape::new : ZoneShape::new).run())
                .reduce(ConsistencyRun.Counts.NONE, ConsistencyRun.Counts::plus);
        if (one == null) {
            System.out.println((mesh ? "On meshes: " : "On zones: ") + counts);
            assertThat(counts.acausal()).as("%s", counts).isPositive();
            assertThat(counts.reused()).as("%s", counts).isPositive();
            assertThat(counts.wholeSnapshots()).as("%s", counts).isGreaterThan(counts.fresh() / 2);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFreshAnswerCanHaveAWriteWithoutOneThatItsWriterSawAndASnapshotCannot(Channel channel) {
        for (boolean mesh : List.of(false, true)) {
            assertThat(new Race(mesh).run(Consistency.FRESH, channel, false))
                    .isEqualTo(Map.of("/a", 1, "/b", 2, "/q", 1));
            assertThat(new Race(mesh).run(Consistency.SNAPSHOT, channel, false))
                    .isIn(Map.of("/a", 1, "/b", 1, "/q", 1), Map.of("/a", 2, "/b", 2, "/q", 1));
        }
    }

    @Test
    void aWriteThatIsRestoredAfterARestartKeepsItsCause() {
        assertThat(new Race(false).run(Consistency.FRESH, Channel.MESSAGE, true))
                .isEqualTo(Map.of("/a", 1, "/b", 2, "/q", 1));
        assertThat(new Race(false).run(Consistency.SNAPSHOT, Channel.MESSAGE, true))
                .isEqualTo(Map.of("/a", 2, "/b", 2, "/q", 1));
    }

    @Test
    void snapshotsFromEveryHostAtOnceAreWholeWhileEveryHostKeepsWriting() {
        Fleet fleet = Fleet.of(Fleet.zoned(12, 3));
        Chronicle chronicle = new Chronicle(fleet.cluster);
        fleet.cluster.links().jitter(10);
        List<CompletableFuture<Reading>> readings = new ArrayList<>();
        for (int millis = 0; millis < 200; millis++) {
            fleet.cluster.hosts().forEach(chronicle::write);
            readings.add(fleet.host(millis % 12).node().query(VERSIONS, "/", Consistency.SNAPSHOT));
            fleet.cluster.runFor(1);
        }
        for (int i = 0; i < readings.size(); i++) {
            int written = i + 1;
            assertThat(Chronicle.versions(fleet.cluster.await(readings.get(i)).answer()))
                    .hasSize(12)
                    .allSatisfy((host, version) -> assertThat(version).isGreaterThanOrEqualTo(written));
        }
    }

    @Test
    void aHostThatOutrunsItsHistoryIsNamedMissing() {
        Fleet fleet = Fleet.of(Fleet.flat(3));
        SimulatedHost busy = fleet.host(2);
        fleet.cluster.links().latency((from, to) -> from.index() == 0 && to == busy ? 40 : 1);
        CompletableFuture<Reading> reading = fleet.host(0).node().query(VERSIONS, "/", Consistency.SNAPSHOT);
        List<String> large = List.of("x".repeat(3 << 20), "y".repeat(3 << 20));
        for (int i = 0; !reading.isDone(); i++) {
            busy.set("large", large.get(i % 2)).node().query(VERSIONS, "/", Consistency.SNAPSHOT);
            fleet.cluster.runFor(1);
        }
        Answer answer = fleet.cluster.await(reading).answer();
        assertThat(answer.missing()).containsExactly("/h2");
        assertThat(answer.hosts()).isEqualTo(2);
        assertThat(Chronicle.versions(answer)).containsOnlyKeys("/h0", "/h1");
    }

    @Test
    void aMaximumAgeIsNotTakenOnTheWordOfPeersThatAreCutOffToo() {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        SimulatedHost reader = fleet.host(0);
        List<Object> old = Fleet.row(recent(fleet, reader, 1_000));
        fleet.cluster.links().partition(fleet.in("/z0")::contains);
        fleet.change(fleet.host(1));
        fleet.cluster.runFor(2_000);

        Answer standing = fleet.totals(reader);
        assertThat(Fleet.row(standing)).isEqualTo(old);
        assertThat(standing.ageMillis()).isLessThan(1_000);
        assertThat(recent(fleet, reader, 10_000).ageMillis()).isGreaterThanOrEqualTo(2_000);
        Answer recent = recent(fleet, reader, 1_000);
        assertThat(Fleet.row(recent)).isEqualTo(Fleet.truth(fleet.in("/z0")));
        assertThat(recent.missing()).containsExactly("/z1");
    }

    @Test
    void aMaximumAgeCountsTheTimeThatTheReaderWasPaused() {
        Fleet fleet = Fleet.of(Fleet.flat(4));
        SimulatedHost reader = fleet.host(0);
        recent(fleet, reader, 1_000);
        reader.pause();
        fleet.cluster.runFor(700);
        fleet.cluster.links().block((from, to) -> to == reader);
        fleet.change(fleet.host(1));
        fleet.cluster.runFor(1_100);
        fleet.cluster.links().heal();
        reader.resume();
        assertThat(Fleet.row(recent(fleet, reader, 1_000))).isEqualTo(Fleet.truth(fleet.cluster.hosts()));
    }

    @Test
    void aRecentReadingIsReusedUntilThisHostWritesOrItsTablesMoveOn() {
        Fleet fleet = Fleet.of(Fleet.flat(4));
        SimulatedHost reader = fleet.host(0);
        recent(fleet, reader, 60_000);
        reader.set("unread", 1);
        fleet.cluster.runFor(5_000);
        assertThat(recent(fleet, reader, 60_000).ageMillis()).isGreaterThanOrEqualTo(5_000);

        fleet.change(reader);
        assertThat(Fleet.row(recent(fleet, reader, 60_000))).isEqualTo(Fleet.truth(fleet.cluster.hosts()));
        fleet.change(fleet.host(3));
        fleet.cluster.runFor(1_000);
        assertThat(Fleet.row(recent(fleet, reader, 60_000))).isEqualTo(Fleet.truth(fleet.cluster.hosts()));
    }

    @Test
    void tablesOfChildrenHaveNeitherSnapshotsNorAMaximumAge() {
        Fleet fleet = Fleet.of(Fleet.flat(2));
        String sql = "SELECT name FROM children";
        fleet.install(fleet.host(0), "zones", sql);
        Query query = Query.compile(sql, Limits.ONE_OFF);
        assertThatThrownBy(() -> fleet.cluster.await(fleet.host(0).node().query(query, "/", Consistency.SNAPSHOT)))
                .hasMessageContaining("cannot have a snapshot");
        assertThatThrownBy(() -> fleet.cluster.await(fleet.host(0).node().get("zones", "/", 1_000)))
                .hasMessageContaining("cannot have a maximum age");
    }

    private static Answer recent(Fleet fleet, SimulatedHost at, long maxAgeMillis) {
        return fleet.cluster.await(at.node().get("totals", "/", maxAgeMillis)).answer();
    }

    /** Q asks. The question reaches A at once, and is held up on its way to B while A writes, and B sees it and writes. */
    private static final class Race {
        private static final byte[] NOTHING = {};

        private final SimulatedCluster cluster = new SimulatedCluster(1);
        private final SimulatedHost a = cluster.add("/a");
        private final SimulatedHost b = cluster.add("/b");
        private final SimulatedHost q = cluster.add("/q");
        private final Chronicle chronicle = new Chronicle(cluster);

        /** As a mesh, B and Q are neighbours of A alone. */
        Race(boolean mesh) {
            cluster.withSettings(settings -> settings.mesh(mesh ? MeshConfig.DEFAULT : null));
            cluster.hosts().forEach(host -> chronicle.write(host.set("v", 1).start()));
            Fleet fleet = new Fleet(cluster).start(List.of());
            fleet.install(a, "versions", Chronicle.SQL);
            cluster.runFor(3_000);
        }

        Map<String, Integer> run(Consistency level, Channel channel, boolean restart) {
            Supplier<CompletableFuture<?>> tell = open(channel);
            cluster.runFor(3_000);
            // Only the question needs full packets, so it alone is kept from B until B has written.
            cluster.links().pathMtu((from, to) -> to == b ? 1_100 : 1_500);
            Query padded = Query.compile("/* " + "x".repeat(1_200) + " */ " + Chronicle.SQL, Limits.ONE_OFF);
            CompletableFuture<Reading> reading = q.node().query(padded, "/", level);
            cluster.runFor(3);
            chronicle.write(a);
            cluster.await(tell.get());
            chronicle.write(b);
            assertThat(reading).isNotDone();
            cluster.links().pathMtu(null);
            if (restart) {
                b.crash().start();
            }
            return Chronicle.versions(cluster.await(reading).answer());
        }

        /** Returns what to do once A has written; its future completes when B knows. */
        private Supplier<CompletableFuture<?>> open(Channel channel) {
            Coordination atA = Coordination.on(a.node().services(), Disk.NONE, cluster::now);
            Coordination atB = Coordination.on(b.node().services(), Disk.NONE, cluster::now);
            Coordination.on(q.node().services(), Disk.NONE, cluster::now);
            CompletableFuture<Object> known = new CompletableFuture<>();
            b.node().services().broadcast().respond("note", (sender, payload) -> {
                known.complete(sender);
                return null;
            });
            atB.subscribers()
                    .subscribe(
                            "news",
                            new Subscriber() {
                                @Override
                                public void received(Message message) {
                                    known.complete(message);
                                }

                                @Override
                                public void lost(String publisher, long messages) {
                                    known.cancel(false);
                                }
                            },
                            () -> {});
            atA.calls().handle("news", (call, reply) -> reply.accept(CallReply.Status.OK, NOTHING));
            return switch (channel) {
                case STANDING ->
                    () -> {
                        cluster.runUntil(
                                () -> showsWrite(b.peek().peek("versions", "/").orElseThrow()), 100);
                        return b.node().get("versions", "/");
                    };
                case WATCH -> watch(known);
                case ONE_OFF -> () -> b.node().query(VERSIONS, "/");
                case MESSAGE ->
                    () -> Fleet.ask(a, Audience.host("/b"), "note", NOTHING).thenCompose(sent -> known);
                case MULTICAST ->
                    () -> atA.publisher()
                            .publish("news", List.of(NOTHING), Audience.EVERYONE)
                            .thenCompose(sent -> known);
                case CALL ->
                    () -> {
                        b.node();
                        return atB.calls().call("news", NOTHING, Audience.host("/a"), 1_000);
                    };
                case VOTE ->
                    () -> {
                        cluster.await(atA.votes().vote("news", "written", 1, new RoundOptions(0, 60_000)));
                        b.node();
                        return atB.votes().tally("news", 0, Quorum.of(1), TallyRules.NONE, 1_000);
                    };
                case LOCK -> lock();
            };
        }

        private Supplier<CompletableFuture<?>> watch(CompletableFuture<Object> known) {
            b.node().watch("versions", "/", new Watcher() {
                @Override
                public void changed(Reading reading) {
                    if (showsWrite(reading)) {
                        known.complete(reading);
                    }
                }

                @Override
                public void ended(OrreryException reason) {
                    known.completeExceptionally(reason);
                }
            });
            return () -> known;
        }

        private Supplier<CompletableFuture<?>> lock() {
            List<String> voters = List.of("/a");
            new Voter(a.node().services(), new Voter.Settings(voters, cluster::now, 1), Disk.NONE, (level, line) -> {});
            LockClient atA = new LockClient(a.node().services(), voters, 2);
            LockClient atB = new LockClient(b.node().services(), voters, 3);
            LockClaim held = cluster.await(atA.take("news", 60_000, 0, false));
            b.node();
            CompletableFuture<LockClaim> next = atB.take("news", 60_000, 60_000, false);
            return () -> atA.release(held.key()).thenCompose(released -> next);
        }

        private static boolean showsWrite(Reading reading) {
            return Chronicle.versions(reading.answer()).get("/a") == 2;
        }
    }
}
