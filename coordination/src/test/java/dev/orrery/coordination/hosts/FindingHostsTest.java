package dev.orrery.coordination.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FindingHostsTest {
    private static final int HOSTS = 50;

    private static Answer locate(Company company, int from, String where, int limit) {
        return company.await(company.at(from)
                .locator()
                .locate(new HostSearch(company.host(from).name(), where, limit)));
    }

    private static List<String> rows(Answer answer) {
        return answer.rows().stream()
                .map(row -> row.stream().map(Value::display).collect(Collectors.joining(" ")))
                .toList();
    }

    private static Answer query(Company company, String sql) {
        return company.await(company.host(0).node().query(Query.compile(sql, Limits.ONE_OFF), "/"))
                .answer();
    }

    @Test
    void theNearestZoneIsAskedFirstAndAloneIfItHasEnough() {
        Company company = new Company(OverlayKind.ZONES, 12);
        assertThat(rows(locate(company, 4, "i IN (0, 1, 2, 4, 10) -- a comment", 4)))
                .containsExactly("/z1/h4 0", "/z1/h1 1", "/z1/h10 1", "/z0/h0 2");
        Answer near = locate(company, 4, "i IN (0, 7)", 1);
        assertThat(rows(near)).containsExactly("/z1/h7 1");
        assertThat(near.hosts()).isEqualTo(4);

        company.host(7).crash();
        assertThat(rows(locate(company, 4, "i IN (0, 7)", 1))).containsExactly("/z0/h0 2");
        assertThatThrownBy(() -> locate(company, 4, "true) OR (true", 1)).isInstanceOf(SqlException.class);
    }

    @Test
    void aMeshIsSearchedByHopsAndNoFurtherThanNeeded() {
        Company company = new Company(OverlayKind.MESH, 80);
        Answer near = locate(company, 20, "i IN (17, 22, 60)", 1);
        assertThat(rows(near)).containsExactly("/z2/h17 1");
        assertThat(near.hosts()).isEqualTo(5);
        assertThat(rows(locate(company, 20, "i IN (17, 20, 22, 60)", 9)))
                .containsExactly("/z2/h20 0", "/z2/h17 1", "/z1/h22 2", "/z0/h60 14");
    }

    @ParameterizedTest
    @EnumSource
    void placementSpreadsOverZonesAndLeavesOutHostsWithNoNumber(OverlayKind network) {
        Company company = new Company(network, 12);
        company.host(0).set("i", "broken");
        Placement placement = new Placement("i", "name <> '/z1/h1'", 6, "zone");
        Answer loads = query(company, placement.sql());
        for (int seed = 0; seed < 20; seed++) {
            List<String> names = rows(placement.choose(loads, new SplittableRandom(seed)));
            assertThat(names).doesNotHaveDuplicates().noneMatch(name -> name.matches("/z./h[01] .*"));
            assertThat(names.stream()
                            .collect(Collectors.groupingBy(name -> name.substring(0, 3), Collectors.counting()))
                            .values())
                    .containsExactly(2L, 2L, 2L);
        }
        assertThatThrownBy(() -> new Placement("i", "", 11, "").choose(loads, new SplittableRandom(1)))
                .hasMessageContainingAll("only 10 of 12", "'broken'");
    }

    /** Each second 100 callers place a job that lasts 5 s, all going by the loads that hosts reported a second ago. */
    @Test
    void callersWithTheSameStaleLoadsDoNotStampedeAsTheyDoOnTheMinimum() {
        Placement placement = new Placement("load", "", 1, "");
        SplittableRandom random = new SplittableRandom(1);
        int minimum = peakLoad(placement, loads -> loads);
        int drawn = peakLoad(placement, loads -> placement.choose(loads, random));
        System.out.println("The peak load, where 10 is even: " + minimum + " on the minimum, " + drawn + " by place");
        assertThat(minimum).isGreaterThanOrEqualTo(100);
        assertThat(drawn).isLessThanOrEqualTo(25);
    }

    private static int peakLoad(Placement placement, UnaryOperator<Answer> choose) {
        Company company = new Company(OverlayKind.ZONES, HOSTS);
        Deque<String> jobs = new ArrayDeque<>();
        int peak = 0;
        for (int second = 0; second < 20; second++) {
            company.cluster.hosts().forEach(host -> host.set("load", Collections.frequency(jobs, host.name())));
            company.cluster.runFor(1_000);
            Answer loads = query(company, placement.sql());
            for (int caller = 0; caller < 100; caller++) {
                String chosen = choose.apply(loads).rows().get(0).get(0).display();
                jobs.add(chosen);
                if (jobs.size() > 500) {
                    jobs.remove();
                }
                peak = Math.max(peak, Collections.frequency(jobs, chosen));
            }
        }
        return peak;
    }
}
