package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The sketches keep to their stated error and size. */
class SketchesTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 24, 1024, 1025, 5000, 30_000})
    void distinctCountsAreExactWhileFewAndThenWithinThreeStandardErrors(int distinct) {
        Query query = Query.compile("SELECT approx_count_distinct(v % " + distinct + ") FROM hosts", Limits.STANDING);
        Fleet fleet = LimitsTest.numbered(distinct + distinct / 2);
        State state = fleet.fold(query, new Random(1));
        assertThat((Long) query.finish(state).rows().get(0).get(0).toJava())
                .isCloseTo(distinct, withinPercentage(distinct <= 1024 ? 0 : 3.6));
        assertThat(query.encode(state))
                .hasSizeLessThanOrEqualTo(4100)
                .isEqualTo(query.encode(fleet.fold(query, new Random(2))));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 24, 5000})
    void aQuantileIsWithinOnePercentOfTheValueAtItsRank(int size) {
        Random random = new Random(size);
        double[] values = random.doubles(size)
                .map(u -> Math.exp(12 * u - 6) * (random.nextInt(5) - 1))
                .sorted()
                .toArray();
        Fleet fleet = new Fleet(IntStream.range(0, size)
                .mapToObj(i -> Fleet.host("/h" + i, Map.of("v", values[i])))
                .toList());
        List<?> found = (List<?>) fleet.ask("SELECT approx_quantile(v, [0, 0.07, 0.25, 0.5, 0.99, 1]) FROM hosts")
                .rows()
                .get(0)
                .get(0)
                .toJava();
        int[] percents = {0, 7, 25, 50, 99, 100};
        for (int i = 0; i < percents.length; i++) {
            int rank = Math.max(1, (percents[i] * size + 99) / 100);
            assertThat((double) (Double) found.get(i)).isCloseTo(values[rank - 1], withinPercentage(1));
        }
    }
}
