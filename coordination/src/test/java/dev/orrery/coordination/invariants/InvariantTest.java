package dev.orrery.coordination.invariants;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Invariant;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.ByteWriter;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.protocol.Replicas;
import dev.orrery.protocol.catalog.Item;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.overlay.zones.Rogue;
import dev.orrery.protocol.services.DurableLog;
import dev.orrery.protocol.services.map.Dot;
import dev.orrery.protocol.services.map.DotSet;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class InvariantTest {
    private static CompletableFuture<Void> define(Company company, int host, String name, String sql, boolean replace) {
        return company.at(host).invariants().define(InvariantRules.of(name, sql), replace);
    }

    private static List<Invariant> list(Company company, SimulatedHost host) {
        return company.await(company.at(host).invariants().list());
    }

    private static String breaches(Company company, int host, String name) {
        Query query = Query.compile(
                InvariantRules.breaches(
                        company.await(company.at(host).invariants().find(name))),
                Limits.ONE_OFF);
        return Value.of(company.await(company.host(host).node().query(query, "/"))
                        .answer()
                        .rows())
                .toJson();
    }

    @ParameterizedTest
    @EnumSource
    void aBreachNamesAHostThatLostItsStateUntilItIsRepaired(OverlayKind network) {
        Company company = new Company(network, 6);
        company.cluster.hosts().forEach(host -> host.set("schema", 42));
        company.await(define(company, 0, "Schema", "schema = 42", false));
        assertThat(company.host(5).node().queries()).isEmpty();
        company.host(1).set("schema", 41);
        company.restart(company.host(3).wipeDisk().set("schema", null));
        assertThat(breaches(company, 3, "schema")).isEqualTo("[[2,[\"/z0/h3\",\"/z1/h1\"]]]");
        company.host(1).set("schema", 42);
        company.host(3).set("schema", 42);
        assertThat(breaches(company, 5, "schema")).isEqualTo("[]");
    }

    @ParameterizedTest
    @EnumSource
    void aHostThatWasAwayUndoesNoChangeAndAllOutliveARestartOfTheFleet(OverlayKind network) {
        Company company = new Company(network, 5);
        company.await(define(company, 0, "a", "i >= 0", false));
        company.await(define(company, 1, "b", "i >= 0", false));
        company.await(define(company, 2, "b", "i >= 0", false));
        company.assertRefused(define(company, 2, "b", "i < 9", false), CONFLICT, "i >= 0", "--replace");
        company.host(4).crash();
        company.await(define(company, 2, "b", "i < 9", true));
        company.await(company.at(3).invariants().remove("a"));
        company.cluster.running().forEach(SimulatedHost::crash);
        company.cluster.hosts().forEach(company::start);
        company.settle();
        assertThat(list(company, company.host(4))).containsExactly(new Invariant("b", "i < 9"));
        company.assertRefused(company.at(0).invariants().find("a"), NOT_FOUND, "named a");
    }

    @ParameterizedTest
    @EnumSource
    void anInvariantThatNobodyReadsOutlivesEveryDiskThatHadItAndThenCostsNoTraffic(OverlayKind network) {
        Company company = new Company(network, 4);
        company.await(define(company, 0, "a", "i >= 0", false));
        for (SimulatedHost host : company.cluster.hosts()) {
            host.crash().wipeDisk();
            company.settle();
            company.restart(host);
        }
        assertThat(list(company, company.host(0))).hasSize(1);

        Company unused = new Company(network, 4);
        assertThat(company.idleBytes()).isLessThan(unused.idleBytes() * 6 / 5);
    }

    @ParameterizedTest
    @EnumSource
    void aHostThatMissedOverAThousandRemovalsBringsNothingBack(OverlayKind network) {
        Company company = Company.of(network, 3, network == OverlayKind.ZONES);
        company.await(define(company, 1, "retired", "true", false));
        company.settle();
        company.host(2).crash();
        company.settle();
        company.await(company.at(1).invariants().remove("retired"));
        for (int i = 0; i < 1_100; i++) {
            company.await(define(company, 1, "brief" + i, "true", false));
            company.await(company.at(1).invariants().remove("brief" + i));
        }
        company.restart(company.host(2));
        assertThat(company.cluster.hosts()).allMatch(host -> list(company, host).isEmpty());
        assertThat(Replicas.catalog(company.host(2)).map(MapName.INVARIANTS).sizeBytes())
                .isLessThan(5_000);
    }

    @Test
    void aRequestSeesAChangeThatHasYetToSpread() {
        Company company = new Company(OverlayKind.ZONES, 9);
        company.cluster.withSettings(settings -> settings.pushBytesPerSecond(0));
        company.cluster.hosts().forEach(company::restart);
        company.await(define(company, 0, "a", "true", false));
        assertThat(company.cluster.hosts())
                .anyMatch(host -> Replicas.catalog(host).hash() == 0);
        assertThat(company.cluster.hosts()).allMatch(host -> list(company, host).size() == 1);
    }

    @Test
    void aMembersFloodIsBoundedAndCanBeClearedAway() {
        Company company = new Company(OverlayKind.ZONES, 2);
        for (int i = 0; i < 45; i++) {
            Version greatest =
                    new Version(Version.Kind.PUT, new Dot(i, Dot.MAX_COUNTER), Dot.MAX_COUNTER, DotSet.EMPTY);
            new Rogue(company.host(1).node())
                    .sendEntries(
                            company.host(0).address(),
                            Item.of(MapName.INVARIANTS, "junk", new byte[200_000], greatest));
            company.cluster.runFor(20);
        }
        company.host(1).leave();
        company.settle();
        assertThat(Replicas.catalog(company.host(0)).map(MapName.INVARIANTS).sizeBytes())
                .isBetween(7L << 20, 8L << 20);
        company.assertRefused(define(company, 0, "a", "true", false), CONFLICT, "quota of 8 MiB");
        company.await(company.at(0).invariants().remove("junk"));
        company.await(define(company, 0, "junk", "true", false));
        assertThat(list(company, company.host(0))).containsExactly(new Invariant("junk", "true"));
    }

    /** A batch of format 1 with no ballots, and one invariant or, with no SQL, its removal. */
    private static byte[] format1Batch(String name, long version, String sql) {
        ByteWriter noBallots = new ByteWriter().fixed64(0).varint(0).varint(0);
        return DurableLog.upgrade(
                noBallots.varint(1).text(name).varint(version).text(sql).toByteArray(), 1);
    }

    /** That format appended a batch for each change, up to a megabyte. */
    @Test
    void aLongHistoryOfFormatOneLosesNoneAndRevivesNone() {
        Company company = new Company(OverlayKind.ZONES, 1);
        SimulatedHost host = company.host(0).crash();
        List<byte[]> batches = company.disk(host).entries;
        batches.add(format1Batch("first", 1, "true"));
        for (int i = 1; i <= 5_000; i++) {
            batches.add(format1Batch("brief" + i, 2L * i, "true"));
            batches.add(format1Batch("brief" + i, 2L * i + 1, ""));
        }
        batches.add(format1Batch("last", 20_000, "false"));
        batches.add(format1Batch("last", 20_001, "true"));
        company.restart(host);

        assertThat(list(company, host)).containsExactly(new Invariant("first", "true"), new Invariant("last", "true"));
        company.await(define(company, 0, "new", "true", false));
    }

    @Test
    void thoseOfFormatOneStayAmongTheBallotsUntilTheyAreStoredElsewhere() {
        Company company = new Company(OverlayKind.ZONES, 1);
        SimulatedHost host = company.host(0).crash();
        company.disk(host).entries.add(format1Batch("old", 3, "i >= 0"));
        for (String stateError : Arrays.asList("no space left", null)) {
            host.failWrites(stateError);
            company.restart(host);
            company.await(company.at(0).votes().vote("v" + company.cluster.now(), "yes", 1, Company.HOUR));
            assertThat(new String(company.disk(host).entries.get(0), ISO_8859_1).contains("i >= 0"))
                    .isEqualTo(stateError != null);
        }
        company.restart(host);
        assertThat(list(company, host)).containsExactly(new Invariant("old", "i >= 0"));
    }

    @Test
    void thereAreOnlySoManyAtOnceButAnyNumberOverTime() {
        Company company = new Company(OverlayKind.ZONES, 2);
        for (int i = 0; i < 256; i++) {
            company.await(define(company, 0, "kept" + i, "true", false));
        }
        company.assertRefused(define(company, 1, "more", "true", false), CONFLICT, "limit of 256");
        company.await(company.at(1).invariants().remove("kept0"));
        for (int i = 0; i < 800; i++) {
            company.await(define(company, 0, "brief" + i, "true", false));
            company.await(company.at(1).invariants().remove("brief" + i));
        }
        assertThat(list(company, company.host(0)))
                .hasSize(255)
                .allMatch(kept -> kept.name().startsWith("kept"));
        assertThatThrownBy(() -> InvariantRules.of("long", "true" + " ".repeat(4096)))
                .hasMessageContaining("4096");
    }

    @Test
    void aHostRefusesToGrowTheCatalogPastItsMemoryButStillRemovesFromIt() {
        Company company = new Company(OverlayKind.ZONES, 2);
        company.limitMemory(List.of(company.host(1)), 128 << 10);
        String sql = "name <> '" + "x".repeat(4_000) + "'";
        for (int i = 0; i < 5; i++) {
            company.await(company.at(1).invariants().define(new Invariant("c" + i, sql), false));
        }
        company.assertRefused(
                company.at(1).invariants().define(new Invariant("more", sql), false),
                OrreryException.Kind.UNAVAILABLE,
                "/z1/h1 has too little memory");
        company.await(company.at(1).invariants().remove("c0"));
        company.await(company.at(1).invariants().define(new Invariant("more", sql), false));
    }
}
