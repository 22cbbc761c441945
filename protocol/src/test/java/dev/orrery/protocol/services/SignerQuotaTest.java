package dev.orrery.protocol.services;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Role;
import dev.orrery.api.StandingQuery;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.Replicas;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.Item;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.overlay.PeerCache;
import dev.orrery.protocol.overlay.zones.Rogue;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.trust.Fingerprint;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A zone's authority that signs what no honest one would. The first host is the admin. */
class SignerQuotaTest {
    private static final String COUNT = "SELECT count(*) FROM hosts";

    private final Identity authority = Identity.newAuthority();
    private final Identity europe = authority.issue("/eu", Role.AUTHORITY);
    private final Fleet fleet =
            new Fleet(new SimulatedCluster(1).withAuthority(authority)).start(List.of("/ops/a", "/us/b", "/eu/c"));
    private final SimulatedHost admin = fleet.host(0);
    private final SimulatedHost other = fleet.host(1);
    private final SimulatedHost bad = fleet.host(2);
    private long made;

    private static Entry signed(Identity signer, int kind, long stamp, ByteWriter body) {
        byte[] statement = new ByteWriter()
                .varint(kind)
                .varint(stamp)
                .fixed64(0)
                .bytes(body.toByteArray())
                .toByteArray();
        return Entry.decode(new ByteWriter()
                .raw(statement)
                .bytes(signer.sign(Entry.PURPOSE, statement))
                .toByteArray());
    }

    private Entry revocation(Identity signer, long stamp, int bytes) {
        Fingerprint target = new Fingerprint(1, ++made);
        ByteWriter body = new ByteWriter();
        signer.certificate().fingerprint().write(body);
        target.write(body);
        return signed(
                signer, 3, stamp, body.text("/eu/x").list(Collections.nCopies(bytes / 16, target), Fingerprint::write));
    }

    private void revoke(SimulatedHost at, Entry revocation) {
        fleet.cluster.await(at.node().trust().revoke(revocation));
    }

    private void send(Entry entry) {
        new Rogue(bad.node()).sendEntries(admin.address(), entry);
        fleet.cluster.runFor(200);
    }

    private void assertChangesTakeEffect(String name) {
        for (int i = 0; i < 3; i++) {
            String sql = "SELECT count(*) + " + i + " FROM hosts";
            fleet.cluster.await(admin.node().install(name, Query.compile(sql, Limits.STANDING), true));
            assertThat(other.peek().queries()).contains(new StandingQuery(name, sql));
        }
        fleet.cluster.await(admin.node().uninstall(name));
        fleet.cluster.runFor(1_000);
        assertThat(other.peek().queries()).extracting(StandingQuery::name).doesNotContain(name);
    }

    @Test
    void aRevocationWithAStampOrOfEightMegabytesIsRefused() {
        Entry stamped = revocation(europe, 1L << 61, 0);
        Entry huge = revocation(europe, 0, 8_000_000);
        assertThatThrownBy(() -> revoke(bad, stamped)).hasMessageContaining("has a stamp");
        assertThatThrownBy(() -> revoke(bad, huge)).hasMessageContaining("the limit is 1024");
        send(stamped);
        send(huge);
        fleet.cluster.runFor(3_000);
        assertThat(admin.peek().trust().revoked()).isEmpty();
        assertChangesTakeEffect("q");
    }

    @Test
    void whatSuchRevocationsLeftOnADiskOfFormatOneDoesNoHarm() {
        Entry saturated =
                signed(admin.identity(), 0, 1L << 61, new ByteWriter().text("q").text(COUNT));
        Catalog stored = Catalog.EMPTY.merge(
                Catalog.News.of(revocation(europe, 1L << 61, 0), revocation(europe, 0, 2_000_000), saturated));
        bad.restore(new StoredState(stored, PeerCache.NONE)).start();
        fleet.settle(10_000);
        fleet.cluster.runFor(5_000);
        assertThat(other.peek().queries()).contains(new StandingQuery("q", COUNT));
        assertChangesTakeEffect("q");
        assertThat(Replicas.catalog(bad).whole().entries()).noneMatch(Revocation.class::isInstance);
    }

    @Test
    void aFloodFillsOnlyItsSignersQuotaAndHostsStillAgree() {
        revoke(
                admin,
                Revocation.of(europe, europe.issue("/eu/stolen", Role.HOST).certificate(), List.of()));
        for (int i = 0; i < 5; i++) {
            send(revocation(europe, 0, 1_000_000));
            send(revocation(europe.issue("/eu", Role.AUTHORITY), 0, 1_000_000));
        }
        fleet.cluster.runFor(10_000);
        assertThat(Replicas.catalog(other).whole().entries())
                .filteredOn(entry -> entry.statement().length > 1_000_000)
                .hasSize(8);
        assertThat(fleet.cluster.hosts().stream()
                        .map(host -> Replicas.catalog(host).hash())
                        .distinct())
                .hasSize(1);
        assertThatThrownBy(() -> revoke(bad, revocation(europe, 0, 0)))
                .hasMessageContaining("quota of 4 MiB for the authority /eu");

        Identity america = authority.issue("/us", Role.AUTHORITY);
        revoke(
                admin,
                Revocation.of(america, america.issue("/us/stolen", Role.HOST).certificate(), List.of()));
        assertChangesTakeEffect("q");
        assertThat(other.peek().trust().revoked().values()).contains("/eu/stolen", "/us/stolen");
    }

    @Test
    void whatAnyMemberCanWriteCannotSteerTheWholeHashOfAHeartbeat() {
        Catalog held = Replicas.catalog(admin);
        for (int run = 0; run < 20; run++) {
            long hash = held.merge(Catalog.News.of(Item.of(MapName.INVARIANTS, "a", new byte[0], Version.first(run))))
                    .hash();
            assertThat(hash).isNotEqualTo(held.hash());
            assertThat((int) hash >>> 16).isEqualTo((int) held.hash() >>> 16);
        }
    }

    @Test
    void theGreatestStampsLeaveTheLamportClockFarFromItsEnd() {
        for (int i = 0; i < 1_000; i++) {
            Stream.of(1L << 61, Long.MAX_VALUE)
                    .forEach(stamp -> new Rogue(bad.node()).sendStamp(admin.address(), stamp));
        }
        fleet.cluster.runFor(3_000);
        assertThat(Replicas.lamportTime(admin)).isBetween(1L << 48, (1L << 48) + (1L << 24));
        assertChangesTakeEffect("q");
    }
}
