package dev.orrery.protocol.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.protocol.services.DurableLog;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.services.map.DotSource;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Hosts that migrate apart, each from another state of format 1. The bytes are put together here as that wrote them.
 */
class Format1Test {
    private final Random random = new Random(1);

    private static byte[] statement(int kind, long stamp, long issuer, ByteWriter body) {
        return new ByteWriter()
                .varint(kind)
                .varint(stamp)
                .fixed64(issuer)
                .bytes(body.toByteArray())
                .toByteArray();
    }

    private static byte[] query(String name, String sql, long stamp, long issuer) {
        return statement(0, stamp, issuer, new ByteWriter().text(name).text(sql));
    }

    private static byte[] floor(long stamp, byte[]... survivors) {
        return statement(
                1, stamp, 0, new ByteWriter().list(List.of(survivors), (query, out) -> out.fixed64(Hashes.of(query))));
    }

    private static byte[] key(int action, ClusterKey key, long stamp) {
        return statement(
                2, stamp, 0, new ByteWriter().varint(action).fixed64(key.id()).text(action == 0 ? key.encode() : ""));
    }

    /** Opens the file, and stores and opens it again in today's format. */
    private static Catalog migrated(byte[]... statements) {
        ByteWriter file = new ByteWriter()
                .list(
                        List.of(statements),
                        (statement, out) -> out.raw(statement).varint(0));
        StoredState old = StoredState.decode(
                DurableLog.upgrade(file.varint(0).varint(0).varint(0).toByteArray(), 1));
        return StoredState.decode(old.encode()).catalog();
    }

    /** The two must come to the same. */
    private static Catalog met(Catalog one, Catalog other) {
        Catalog merged = one.merge(other.whole());
        assertThat(other.merge(one.whole()).hash()).isEqualTo(merged.hash());
        return merged;
    }

    private static List<String> sql(Catalog catalog) {
        return catalog.queries().stream().map(Definition::sql).toList();
    }

    private static Catalog without(Catalog catalog, String name) {
        return catalog.merge(Catalog.News.of(
                Removal.of(MapName.CLUSTER, name, catalog.map(MapName.CLUSTER).removal(name))));
    }

    @Test
    void theEntryThatWouldHaveWonWins() {
        record Old(String sql, long stamp, long issuer) {}
        for (int round = 0; round < 500; round++) {
            List<Old> entries = new ArrayList<>();
            Catalog all = Catalog.EMPTY;
            for (int host = 0; host < 4; host++) {
                long stamp = List.of(1L, 2L, 3L, (1L << 48) + host, 1L << 61).get(random.nextInt(3 + round % 3));
                Old entry = new Old(random.nextBoolean() ? "" : "sql " + host, stamp, random.nextLong());
                entries.add(entry);
                all = met(all, migrated(query("q", entry.sql, entry.stamp, entry.issuer)));
            }
            String latest = entries.stream()
                    .max(Comparator.comparingLong(Old::stamp).thenComparingLong(Old::issuer))
                    .orElseThrow()
                    .sql;
            assertThat(sql(all)).as("%s", entries).isEqualTo(latest.isEmpty() ? List.of() : List.of(latest));
            assertThat(sql(without(all, "q"))).isEmpty();
        }
    }

    @Test
    void whatWasRemovedBeforeOrSinceStaysRemovedThroughACompaction() {
        byte[][] stored = Stream.concat(
                        Stream.of(query("since", "second", 5, 0), query("before", "", 6, 0)),
                        Stream.iterate(10, i -> i + 1).limit(300).map(i -> query("brief" + i, "", i, 0)))
                .toArray(byte[][]::new);
        Catalog current = without(migrated(stored), "since");
        current = current.merge(Catalog.News.of(Removal.summary(
                MapName.CLUSTER,
                current.map(MapName.CLUSTER).summary(new DotSource(random)).orElseThrow())));
        assertThat(current.entries()).hasSize(1);

        Catalog away =
                migrated(query("since", "first", 1, 0), query("before", "old", 2, 0), query("unseen", "own", 3, 0));
        assertThat(sql(met(current, away))).containsExactly("own");
    }

    @Test
    void aFloorStillHoldsAgainstAnOlderDiskButNotAgainstNewWrites() {
        byte[] survivor = query("survivor", "kept", 1, 0);
        Catalog current = migrated(floor(100), floor(5_000, survivor), survivor);
        Catalog away = migrated(survivor, query("removed", "gone", 2, 0), query("later", "late", 5_001, 0));
        away = away.merge(Catalog.News.of(Definition.of(
                "fresh", Query.compile("SELECT 1 FROM hosts LIMIT 1", Limits.STANDING), Version.first(1))));
        assertThat(met(current, away).queries())
                .extracting(Definition::name)
                .containsExactly("fresh", "later", "survivor");
    }

    @Test
    void aRemovedKeyStaysRemovedAndTheLatestChoiceHolds() {
        List<ClusterKey> keys =
                Stream.generate(() -> ClusterKey.generate(random)).limit(3).toList();
        Catalog current = migrated(
                key(2, keys.get(0), 3), key(0, keys.get(1), 4), key(0, keys.get(2), 5), key(1, keys.get(2), 6));
        Catalog away = migrated(key(0, keys.get(0), 9), key(0, keys.get(1), 1), key(1, keys.get(1), 2));
        assertThat(met(current, away).ring(List.of(keys.get(0)))).containsExactly(keys.get(2), keys.get(1));
    }

    @Test
    void invariantsKeepTheirOrder() {
        byte[] sql = "true".getBytes(UTF_8);
        byte[] none = {};
        Catalog one = Catalog.EMPTY.merge(Catalog.News.of(
                Format1.invariant("removed", 1, sql),
                Format1.invariant("again", 5, sql),
                Format1.invariant("tied", 7, sql)));
        Catalog other = Catalog.EMPTY.merge(Catalog.News.of(
                Format1.invariant("removed", 1L << 62, none),
                Format1.invariant("again", 4, none),
                Format1.invariant("tied", 7, none)));
        assertThat(met(one, other).map(MapName.INVARIANTS).values())
                .extracting(Entry::name)
                .containsExactly("again", "tied");
    }
}
