package dev.orrery.protocol.keys;

import static dev.orrery.api.OrreryException.Kind.FORBIDDEN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Role;
import dev.orrery.api.StandingQuery;
import dev.orrery.base.SerialNumbers;
import dev.orrery.protocol.Replicas;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.KeyChange;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.catalog.Removal;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.overlay.zones.Rogue;
import dev.orrery.protocol.services.map.Dot;
import dev.orrery.protocol.services.map.DotSet;
import dev.orrery.protocol.services.map.ReplicatedMap;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Fingerprint;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each guard of a cluster with an authority, against a member that misbehaves. The first host is the admin. */
class AuthorityTest {
    private static final List<String> NAMES = List.of("/eu/admin", "/eu/web", "/us/db", "/us/rogue");
    private static final Query COUNT = Query.compile("SELECT count(*) FROM hosts", Limits.STANDING);

    private final Identity authority = Identity.newAuthority();
    private final Fleet fleet = new Fleet(new SimulatedCluster(1).withAuthority(authority)).start(NAMES);
    private final SimulatedHost admin = fleet.host(0);
    private final SimulatedHost web = fleet.host(1);
    private final SimulatedHost db = fleet.host(2);
    private final SimulatedHost bad = fleet.host(3);

    private Rogue rogue() {
        return new Rogue(bad.node());
    }

    private static List<String> queries(SimulatedHost host) {
        return host.peek().queries().stream().map(StandingQuery::name).toList();
    }

    private DotSet totalsDots() {
        return DotSet.of(Replicas.catalog(web).entry("totals").version().dot());
    }

    private Entry removalOfTotals() {
        return Removal.of(MapName.CLUSTER, "totals", Version.removal(1_000, totalsDots()));
    }

    private void revoke(SimulatedHost at, Identity by, Identity victim) {
        Certificate certificate = victim.certificate();
        List<Fingerprint> upheld = fleet.cluster.await(at.node().trust().signedUnder(certificate.fingerprint()));
        fleet.cluster.await(at.node().trust().revoke(Revocation.of(by, certificate, upheld)));
    }

    /** No honest host's answer so much as flickers. */
    private void assertHarmless(Runnable misdeed) {
        List<Object> truth = Fleet.truth(fleet.cluster.hosts());
        List<Answer> answers = fleet.answersDuring(List.of(admin, web, db), () -> {
            misdeed.run();
            fleet.cluster.runFor(5_000);
        });
        assertThat(answers).isNotEmpty().allMatch(answer -> Fleet.row(answer).equals(truth) && answer.failed() == 0);
        assertThat(List.of(admin, web, db)).allMatch(host -> queries(host).equals(List.of("totals")));
    }

    @Test
    void theClusterKeyAloneLetsNobodyIn() {
        SimulatedHost thief = fleet.cluster.add("/eu/thief").identity(null).start();
        SimulatedHost stranger = fleet.cluster
                .add("/eu/stranger")
                .identity(Identity.newAuthority().issue("/eu/stranger", Role.ADMIN))
                .start();
        fleet.cluster.runFor(5_000);
        assertThat(thief.peek().problem().orElseThrow()).contains("give this host an --identity");
        assertThat(stranger.peek().problem().orElseThrow()).contains("trusts another authority");
        assertThat(fleet.totals(admin).hosts()).isEqualTo(4);
    }

    @Test
    void aHostCannotTakeAnothersNameOrMakeOneUp() {
        assertThatThrownBy(() ->
                        fleet.cluster.add("/eu/x").identity(bad.identity()).start())
                .hasMessageContaining("its certificate is for the host /us/rogue");
        fleet.cluster
                .hosts()
                .get(4)
                .identity(authority.issue("/eu/x", Role.HOST))
                .set("v", 9)
                .start();
        fleet.settle(5_000);
        assertHarmless(() -> {
            rogue().claimHost(db.address(), rogue().posingAs("/us/db"));
            rogue().claimHost(db.address(), rogue().posingAs("/us/ghost"));
            rogue().claimHost(db.address(), new Contact("/us/ghost", bad.address()));
        });
        assertThat(db.log()).anyMatch(line -> line.contains("the address of /us/ghost is not signed"));
    }

    @Test
    void aHostCannotRepresentAZoneThatItIsNotIn() {
        assertHarmless(() -> {
            rogue().claimZone(db.address(), "/eu", rogue().self());
            rogue().amendZone(db.address(), "/eu", rogue().self());
            rogue().claimZone(web.address(), "/asia", rogue().posingAs("/asia/h"));
        });
        assertThat(db.log()).anyMatch(line -> line.contains("/us/rogue cannot represent /eu"));
    }

    @Test
    void aHostCannotWriteInTheTableOfAnotherZone() {
        assertHarmless(() -> rogue().bury(admin.address(), new Rogue(web.peek()).self(), 1_000));
    }

    @Test
    void onlyAnAdminChangesQueriesOrKeys() {
        List<CompletableFuture<?>> attempts = List.of(
                bad.node().install("mine", COUNT, false),
                bad.node().uninstall("totals"),
                bad.node().trust().installKey(SimulatedCluster.key(1)));
        for (CompletableFuture<?> attempt : attempts) {
            assertThatThrownBy(() -> fleet.cluster.await(attempt))
                    .isInstanceOfSatisfying(
                            OrreryException.class,
                            error -> assertThat(error.kind()).isEqualTo(FORBIDDEN));
        }
        List<Entry> forgeries = List.of(
                Definition.of("mine", COUNT, Version.first(1)),
                removalOfTotals(),
                Removal.summary(MapName.CLUSTER, new Version(Version.Kind.SUMMARY, new Dot(1, 1), 1, totalsDots())),
                Removal.of(MapName.INVARIANTS, "totals", Version.removal(1_000, totalsDots())),
                KeyChange.install(SimulatedCluster.key(1)),
                KeyChange.remove(SimulatedCluster.key(0).id()));
        assertHarmless(() -> forgeries.forEach(
                entry -> rogue().sendEntries(db.address(), entry, entry.map().isOpen() ? entry : rogue().sign(entry))));
        assertThat(fleet.cluster.await(db.node().trust().keys()).keys()).hasSize(1);
    }

    @Test
    void onlyAnAuthorityAboveACertificateRevokesIt() {
        Certificate victim = web.identity().certificate();
        Entry bySibling = Revocation.of(authority.issue("/eu", Role.AUTHORITY), victim, List.of());
        Entry byHost = Revocation.of(bad.identity(), victim, List.of());
        Entry inTheAuthoritysName = rogue().sign(Revocation.of(authority, victim, List.of()));
        assertHarmless(() -> rogue().sendEntries(db.address(), bySibling, byHost, inTheAuthoritysName));
        assertThatThrownBy(() -> fleet.cluster.await(admin.node().trust().revoke(byHost)))
                .hasMessageContaining("not signed by an authority");
    }

    @Test
    void aRevokedHostIsShutOutAcrossRestartsUntilItHasANewCertificate() {
        db.crash();
        revoke(web, authority, bad.identity());
        db.start();
        fleet.settle(List.of(admin, web, db), 10_000);
        fleet.cluster.hosts().forEach(SimulatedHost::start);
        fleet.cluster.runFor(10_000);
        fleet.settle(List.of(admin, web, db), 0);
        assertThat(bad.peek().problem().orElseThrow()).contains("this host's certificate is revoked");
        bad.identity(authority.issue(bad.name(), Role.HOST)).start();
        assertThat(fleet.settle(10_000)).isPositive();
    }

    @Test
    void revokingAZonesAuthorityShutsOutAllThatItIssued() {
        Identity america = authority.issue("/us", Role.AUTHORITY);
        List.of(db, bad)
                .forEach(host ->
                        host.identity(america.issue(host.name(), Role.HOST)).start());
        fleet.settle(10_000);
        revoke(admin, america, bad.identity());
        fleet.settle(List.of(admin, web, db), 10_000);
        assertThatThrownBy(() -> revoke(db, authority, america)).hasMessageContaining("use another agent");
        revoke(admin, authority, america);
        fleet.settle(List.of(admin, web), 10_000);
        assertThat(admin.peek().trust().revoked().values()).containsExactlyInAnyOrder("/us", "/us/rogue");
    }

    @Test
    void aRevokedAdminsQueriesStandButItsKeyMakesNoMore() {
        Identity stolen = admin.identity();
        revoke(web, authority, stolen);
        admin.identity(authority.issue(admin.name(), Role.ADMIN))
                .wipeDisk()
                .joinThrough(List.of(web.address()))
                .start();
        fleet.settle(10_000);
        fleet.cluster.runFor(2_000);
        Entry backdated = Definition.of("mine", COUNT, Version.first(1));
        Entry removal = removalOfTotals();
        assertHarmless(() -> Stream.of(backdated, removal)
                .forEach(entry -> rogue().sendEntries(
                                db.address(), entry.proved(stolen.sign(Entry.PURPOSE, entry.statement())))));
    }

    @Test
    void whatAnAdminSignsWhileItIsBeingRevokedUndoesNothing() {
        fleet.install(admin, "old", Fleet.TOTALS_SQL);
        db.crash();
        fleet.cluster.await(admin.node().uninstall("old"));
        fleet.cluster.runFor(1_000);
        Certificate certificate = admin.identity().certificate();
        List<Fingerprint> upheld = fleet.cluster.await(web.node().trust().signedUnder(certificate.fingerprint()));
        fleet.cluster.await(admin.node().uninstall("totals"));
        while (Replicas.catalog(web)
                .map(MapName.CLUSTER)
                .history(ReplicatedMap.SUMMARY)
                .isEmpty()) {
            fleet.install(admin, "brief", Fleet.TOTALS_SQL);
            fleet.cluster.await(admin.node().uninstall("brief"));
        }
        fleet.cluster.await(web.node().trust().revoke(Revocation.of(authority, certificate, upheld)));
        db.joinThrough(List.of(web.address())).start();
        fleet.cluster.runFor(15_000);
        assertThat(List.of(web, db, bad)).allMatch(host -> queries(host).equals(List.of("totals")));
    }

    @Test
    void noAdminCanTakeBackARevocation() {
        revoke(web, authority, bad.identity());
        Version everything = new Version(Version.Kind.SUMMARY, new Dot(1, 1), 1, DotSet.range(0, 0, Dot.MAX_COUNTER));
        Rogue badAdmin = new Rogue(admin.node());
        badAdmin.sendEntries(db.address(), badAdmin.sign(Removal.summary(MapName.CLUSTER, everything)));
        fleet.cluster.runFor(3_000);
        assertThat(Replicas.catalog(db).map(MapName.CLUSTER).history(ReplicatedMap.SUMMARY))
                .hasSize(1);
        assertThat(db.peek().trust().revoked().values()).containsExactly("/us/rogue");
    }

    @Test
    void theOnlyPeerCanBeRevoked() {
        List.of(db, bad).forEach(SimulatedHost::leave);
        fleet.cluster.runFor(3_000);
        revoke(admin, authority, web.identity());
        assertThat(admin.start().peek().trust().revoked().values()).containsExactly("/eu/web");
    }

    @Test
    void theClusterRecoversFromTheGreatestVersionsAndStamps() {
        rogue().bury(db.address(), new Rogue(db.peek()).self(), SerialNumbers.MAX / 2);
        fleet.cluster.runFor(100);
        rogue().bury(db.address(), new Rogue(db.peek()).self(), SerialNumbers.MAX);
        Stream.of(1L << 61, Long.MAX_VALUE, -1L).forEach(stamp -> rogue().sendStamp(admin.address(), stamp));
        fleet.cluster.runFor(1_000);
        fleet.change(db);
        fleet.settle(5_000);
        fleet.cluster.await(admin.node().install("totals", COUNT, true));
        assertThat(Fleet.row(fleet.totals(db))).containsExactly(4L);
    }

    @Test
    void aClusterKeepsItsQueriesAndKeysWhenItTakesAnotherAuthority() {
        fleet.cluster.await(admin.node().trust().installKey(SimulatedCluster.key(1)));
        fleet.cluster.await(admin.node().trust().useKey(SimulatedCluster.key(1).id()));
        fleet.cluster.await(
                admin.node().trust().removeKey(SimulatedCluster.key(0).id(), false));
        Identity successor = Identity.newAuthority();
        fleet.cluster.withAuthority(successor);
        fleet.cluster
                .hosts()
                .forEach(host -> host.identity(successor.issue(host.name(), host == admin ? Role.ADMIN : Role.HOST))
                        .start());
        fleet.settle(10_000);
        fleet.cluster.runFor(2_000);
        admin.crash();
        fleet.cluster
                .add("/us/new")
                .useKey(1)
                .joinThrough(List.of(db.address()))
                .set("v", 9)
                .start();
        assertThat(fleet.settle(10_000)).isPositive();
    }
}
