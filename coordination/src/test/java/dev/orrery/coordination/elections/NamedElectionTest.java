package dev.orrery.coordination.elections;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Leadership;
import dev.orrery.api.Value;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.coordination.topics.MulticastTest;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.services.Registration;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class NamedElectionTest {
    private final Map<Integer, Leadership> told = new HashMap<>();

    private Registration stand(Company company, int host, long priority) {
        return company.at(host).elections().stand("db", "/", priority, now -> told.put(host, now));
    }

    private static List<String> leaders(Company company) {
        return company.cluster.running().stream()
                .map(host ->
                        company.at(host).elections().leader("db", "/").leader().orElse("nobody"))
                .distinct()
                .toList();
    }

    @Test
    void aRankThatIsNoRankElectsNobody() {
        Company company = new Company(OverlayKind.ZONES, 3);
        company.host(1).node().services().notices().set("db/", "nonsense");
        company.cluster.runFor(3_000);
        assertThat(leaders(company)).containsExactly("nobody");
    }

    @ParameterizedTest
    @EnumSource
    void theBestLiveCandidateLeadsThroughAnExitAndACrash(OverlayKind network) {
        Company company = new Company(network, 12);
        Registration best = stand(company, 7, Long.MAX_VALUE);
        stand(company, 5, 3);
        stand(company, 3, -1);
        stand(company, 4, -1);
        stand(company, 1, Long.MIN_VALUE);
        company.cluster.runFor(3_000);
        assertThat(leaders(company)).containsExactly("/z1/h7");
        assertThat(told.keySet().stream().filter(host -> told.get(host).leading()))
                .containsExactly(7);

        company.at(7);
        best.cancel();
        assertThat(told.get(7).leading()).isFalse();
        company.until(() -> told.get(5).leading(), 20);

        company.host(5).crash();
        company.settle();
        assertThat(leaders(company)).containsExactly("/z0/h3");
        assertThat(told.get(4)).isEqualTo(new Leadership("db", "/", Optional.of("/z0/h3"), -1, false));
    }

    @ParameterizedTest
    @EnumSource
    void eachSideOfAPartitionHasItsOwnLeaderUntilItHeals(OverlayKind network) {
        Company company = new Company(network, 12);
        stand(company, 1, 2);
        stand(company, 10, 1);
        company.cluster.links().partition(host -> host.index() < 6);
        company.cluster.runFor(15_000);
        assertThat(leaders(company)).containsExactly("/z1/h1", "/z1/h10");

        company.cluster.links().heal();
        company.cluster.runFor(30_000);
        assertThat(leaders(company)).containsExactly("/z1/h1");
        assertThat(told.get(10).leading()).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void aRestartEndsACandidacy(OverlayKind network) {
        Company company = new Company(network, 6);
        stand(company, 2, 0);
        company.cluster.runFor(1_000);
        company.restart(company.host(2));
        assertThat(leaders(company)).containsExactly("nobody");
    }

    @ParameterizedTest
    @EnumSource
    void onlyOneOfAHostsCandidatesLeadsAndZonesElectApart(OverlayKind network) {
        Company company = new Company(network, 6);
        List<Leadership> second = new ArrayList<>();
        Registration first = stand(company, 2, 0);
        company.at(2).elections().stand("DB", "/", 0, second::add);
        company.at(3).elections().stand("db", "/z0", 9, now -> told.put(3, now));
        company.cluster.runFor(1_000);
        assertThat(told.values()).allMatch(Leadership::leading);
        assertThat(company.at(1).elections().leader("db", "z0/").leader()).contains("/z0/h3");

        company.at(2);
        first.cancel();
        company.cluster.runFor(10);
        assertThat(second).extracting(Leadership::leading).containsExactly(false, true);
        assertThatThrownBy(() -> company.at(1).elections().stand("db", "/z0", 0, now -> {}))
                .hasMessageContaining("not in the zone");
    }

    @ParameterizedTest
    @EnumSource
    void electionsAreHiddenFromQueriesAndTakeNoneOfTheirRoom(OverlayKind network) {
        Company company = new Company(network, 4);
        stand(company, 1, 0);
        company.at(1).subscribers().subscribe("news", new MulticastTest.Reader(), () -> {});
        for (int i = 0; i < Catalog.MAX_QUERIES; i++) {
            Query query = Query.compile("SELECT count(*) + " + i + " FROM hosts", Limits.STANDING);
            company.host(0).node().install("q" + i, query, false);
        }
        company.settle();
        assertThat(leaders(company)).containsExactly("/z1/h1");
        assertThat(company.await(company.host(2).node().get("q255", "/"))
                        .answer()
                        .rows())
                .containsExactly(List.of(Value.of(259)));
        Reading everything =
                company.await(company.host(2).node().query(Query.compile("FROM hosts", Limits.ONE_OFF), "/"));
        assertThat(everything.answer().columns()).containsExactly("name", "zone", "i");
    }

    @Test
    void tooManyNamesAreRefusedWhileThoseInUseGoOn() {
        Company company = new Company(OverlayKind.ZONES, 3);
        stand(company, 1, 0);
        assertThatThrownBy(() -> {
                    for (int i = 0; i < 1_000; i++) {
                        company.at(0).elections().stand("x".repeat(120) + i, "/", 0, now -> {});
                    }
                })
                .hasMessageContaining("limit of 48 KiB");
        company.cluster.runFor(2_000);
        assertThat(leaders(company)).containsExactly("/z1/h1");
    }
}
