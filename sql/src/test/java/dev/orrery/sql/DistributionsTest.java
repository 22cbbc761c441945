package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Value;
import dev.orrery.sql.plan.Query;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Exact quantiles, modes and histograms: their size, and mixed types. */
class DistributionsTest {
    private final Random random = new Random(1);

    @Test
    void theQuantilesOfOneInputShareAStateThatGrowsOnlyWithDistinctValues() {
        Fleet fleet = LimitsTest.numbered(5000);
        Query one = Query.compile("SELECT median(v % 100) FROM hosts", Limits.STANDING);
        Query three = Query.compile(
                "SELECT median(v % 100), quantile(v % 100, 0.9), quantile_cont(v % 100, 0.99) FROM hosts",
                Limits.STANDING);
        assertThat(three.encode(fleet.fold(three, random)))
                .isEqualTo(one.encode(fleet.fold(one, random)))
                .hasSize(203);
    }

    @Test
    void aQuantileIsExactPastTheLimitOnRows() {
        double[] values = random.doubles(60_001).toArray();
        List<Host> hosts = Arrays.stream(values)
                .mapToObj(value -> Fleet.host("/h", Map.of("v", value)))
                .toList();
        Arrays.sort(values);
        String sql = "SELECT median(v), quantile_disc(v, 0.99) FROM hosts";
        assertThat(Query.compile(sql, Limits.ONE_OFF).answer(hosts).rows())
                .containsExactly(List.of(Value.of(values[30_000]), Value.of(values[59_400])));
        assertThatThrownBy(
                        () -> Query.compile(sql, new Limits(50_000, 64 << 10)).answer(hosts))
                .hasMessageContainingAll("64 KiB", "approx_quantile");
    }

    @Test
    void aQuantileUsesTheNumbersAndWarnsOfTheRest() {
        Result result = Fleet.of("v=1", "v=high", "v=2.0", "v=true").ask("SELECT median(v) FROM hosts");
        assertThat(result.rows()).hasToString("[[1.5]]");
        assertThat(result.warnings()).hasSize(2).allMatch(warning -> warning.contains("a number elsewhere"));
    }

    @Test
    void aHistogramIsAnObjectInTheOrderOfItsValues() {
        Fleet fleet = Fleet.of("v=10", "v=9", "v=9.0", "v=x", "v=10", "");
        assertThat(fleet.rows("SELECT histogram(v), mode(v), histogram(v, [9.5, 1]) FROM hosts"))
                .isEqualTo("[[{'9':2,'10':2,'x':1},9,{'1':0,'9.5':2,'Infinity':2}]]");
    }
}
