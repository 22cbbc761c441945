package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One host's odd value neither spoils an answer nor vanishes from it unannounced. */
class MixedTypesTest {
    @Test
    void aWronglyTypedValueIsLeftOutWithAWarning() {
        Result result = Fleet.of("v=1", "v=high", "v=2.5", "v=true").ask("SELECT sum(v), avg(v), count(v) FROM hosts");
        assertThat(result.rows()).hasToString("[[3.5, 1.75, 4]]");
        assertThat(result.warnings())
                .containsExactly("v was left out at 2 hosts (/h1, /h3): at the first, 'high' is not a number");
    }

    @ParameterizedTest
    @ValueSource(doubles = {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY})
    void aNumberThatIsNotFiniteIsLeftOut(double odd) {
        Result result =
                withOdd(odd).ask("SELECT sum(v), min(v), max(v), variance(v), approx_quantile(v, 1) FROM hosts");
        assertThat(result.rows()).hasToString("[[4, 1, 3, 2.0, 3]]");
        assertThat(result.warnings()).singleElement().asString().contains("1 host (/odd)", "not a finite number");
    }

    @Test
    void aValueThatWouldOverflowIsLeftOut() {
        Result huge = withOdd(1.7e308).ask("SELECT sum(v), variance(v) FROM hosts");
        assertThat(huge.rows()).hasToString("[[4, 2.0]]");
        assertThat(huge.warnings()).singleElement().asString().contains("/odd", "overflow");
        Result doubled = withOdd(Long.MAX_VALUE).ask("SELECT sum(v * 2) FROM hosts");
        assertThat(doubled.rows()).hasToString("[[8]]");
        assertThat(doubled.warnings()).singleElement().asString().contains("v * 2", "/odd", "overflow");
    }

    @Test
    void integersSumExactlyPast64Bits() {
        Result result = withOdd(Long.MAX_VALUE).ask("SELECT sum(v), sum(-v) FROM hosts");
        assertThat(result.rows()).hasToString("[[9223372036854775811, -9223372036854775811]]");
        assertThat(result.warnings()).hasSize(2).allMatch(warning -> warning.contains("overflows a 64-bit integer"));
        String big = "v=" + Long.MAX_VALUE;
        assertThat(Fleet.of(big, big, big.replace("=", "=-"), "v=-7").rows("SELECT sum(v) FROM hosts"))
                .isEqualTo("[[9223372036854775800]]");
    }

    @Test
    void numbersOutrankTextEvenInTheMinority() {
        Fleet fleet = Fleet.of("v=n/a", "v=5", "v=zzz", "v=n/a", "v=12.5", "v=!", "v=n/a", "");
        Result result = fleet.ask("SELECT min(v), max(v), max(v, 3), arg_max(name, v), arg_min(name, v, 3) FROM hosts");
        assertThat(result.rows()).hasToString("[[5, 12.5, [12.5,5], /h4, [\"/h1\",\"/h4\"]]]");
        assertThat(result.warnings())
                .singleElement()
                .asString()
                .startsWith("v is text at 5 hosts (/h0, /h2, /h3 and 2 more) and a number elsewhere");
        assertThat(fleet.rows("SELECT v FROM hosts ORDER BY v DESC LIMIT 3")).isEqualTo("[[12.5],[5],['zzz']]");
        assertThat(fleet.ask("SELECT v FROM hosts ORDER BY v LIMIT 1").warnings())
                .hasSize(1);
        assertThat(fleet.ask("SELECT v FROM hosts GROUP BY v ORDER BY v LIMIT 1")
                        .warnings())
                .hasSize(1);
        assertThat(fleet.ask("SELECT max(v::text), max(v) FILTER (WHERE typeof(v) = 'VARCHAR') FROM hosts")
                        .warnings())
                .isEmpty();
    }

    @Test
    void aNumberComparesWithTextByItsSpelling() {
        Fleet fleet = Fleet.of("version=1.10", "version=1.1", "version=1.2.3", "version=16");
        assertThat(fleet.rows("SELECT name FROM hosts WHERE version = '1.1'")).isEqualTo("[['/h1']]");
        assertThat(fleet.rows("SELECT name FROM hosts WHERE version IN ('1.10', '1.2.3')"))
                .isEqualTo("[['/h0'],['/h2']]");
        assertThat(fleet.rows("SELECT version FROM hosts WHERE version LIKE '1.%'"))
                .isEqualTo("[[1.10],[1.1],['1.2.3']]");
        assertThat(fleet.rows("SELECT version FROM hosts WHERE version > '4'")).isEqualTo("[[16]]");
        assertThat(fleet.ask("SELECT name FROM hosts WHERE version > 4").warnings())
                .singleElement()
                .asString()
                .contains("/h2");
    }

    @Test
    void equalNumbersAreOneGroupButVersionsAndLongIdsAreNot() {
        Fleet fleet = Fleet.of(
                "v=1.0", "v=1", "v=1.10", "v=1.1", "v=1.10", "v=100000000000000000001", "v=100000000000000000002");
        assertThat(fleet.rows("SELECT v, count(*) FROM hosts WHERE v < 2 GROUP BY v"))
                .isEqualTo("[[1,2],[1.1,1],[1.10,2]]");
        assertThat(fleet.rows("SELECT count(DISTINCT v), approx_count_distinct(v), min(v) FROM hosts"))
                .isEqualTo("[[5,5,1]]");
    }

    @Test
    void wholeNumbersPast64BitsCompareByAllTheirDigits() {
        Fleet fleet = Fleet.of("sim=89440000000000000001", "sim=89440000000000000002");
        assertThat(fleet.rows("SELECT name FROM hosts WHERE sim = 89440000000000000002"))
                .isEqualTo("[['/h1']]");
    }

    @Test
    void aNumberIsNotAListOfDigits() {
        Result result = Fleet.of("ports:=[80]", "ports=8080").ask("SELECT 80 IN ports, ports[1] FROM hosts");
        assertThat(result.rows()).hasToString("[[true, 80], [NULL, NULL]]");
        assertThat(result.warnings()).hasSize(2).allMatch(warning -> warning.endsWith("8080 is not a list"));
    }

    @Test
    void anAttributeThatNoHostHasIsMentioned() {
        Fleet fleet = Fleet.of("load=1 role=web", "role=db");
        assertThat(fleet.ask("SELECT avg(laod) FROM hosts").warnings())
                .containsExactly("no host has the attribute laod");
        assertThat(fleet.ask("SELECT avg(LOAD) FROM hosts WHERE role = 'db'").warnings())
                .isEmpty();
        assertThat(fleet.ask("SELECT name FROM hosts WHERE role = \"web\"").warnings())
                .singleElement()
                .asString()
                .contains("single quotes");
        assertThat(Fleet.of("disk.free=1").ask("SELECT disk.free FROM hosts").warnings())
                .containsExactly("no host has the attribute disk (if disk.free is one name, put it in double quotes)");
        assertThat(Fleet.of().ask("SELECT avg(load) FROM hosts").warnings()).isEmpty();
    }

    @Test
    void warningsAreFewAndPlainWhateverTheHostsHold() {
        Fleet fleet = new Fleet(IntStream.range(0, 50)
                .mapToObj(i -> Fleet.host("/\u001b[2J" + i, Map.of("v", "\u0007\n".repeat(999))))
                .toList());
        String sums =
                IntStream.range(0, 100).mapToObj(i -> "sum(v + " + i + ")").collect(Collectors.joining(", "));
        List<String> warnings = fleet.ask("SELECT " + sums + " FROM hosts").warnings();
        assertThat(warnings)
                .hasSize(17)
                .allMatch(warning -> warning.length() < 200 && warning.chars().noneMatch(Character::isISOControl));
        assertThat(warnings.get(15)).contains("50 hosts");
    }

    @Test
    void tryLeavesAValueOutInSilence() {
        Result result =
                Fleet.of("v=1", "v=x", "v=007").ask("SELECT sum(try_cast(v AS INT)), sum(try(v + 1)) FROM hosts");
        assertThat(result.rows()).hasToString("[[8, 2]]");
        assertThat(result.warnings()).isEmpty();
    }

    @Test
    void aFaultInFinishingIsAWarningToo() {
        Result result = Fleet.of("v=0").ask("SELECT count(*) / sum(v) FROM hosts");
        assertThat(result.rows()).hasToString("[[NULL]]");
        assertThat(result.warnings()).containsExactly("count(*) / sum(v) was left out of the answer: division by zero");
    }

    @Test
    void faultsInFinishingThatAreNotListedAreStillMentioned() {
        String ratios = IntStream.range(0, 30).mapToObj(i -> i + " / sum(v)").collect(Collectors.joining(", "));
        assertThat(Fleet.of("v=0").ask("SELECT " + ratios + " FROM hosts").warnings())
                .hasSize(17)
                .endsWith("values were left out of further expressions too");
    }

    @Test
    void aLogarithmToBaseZeroIsLeftOut() {
        Result result = Fleet.of("v=0").ask("SELECT log(v, 8) FROM hosts");
        assertThat(result.rows()).hasToString("[[NULL]]");
        assertThat(result.warnings()).singleElement().asString().contains("0 is not a base");
    }

    private static Fleet withOdd(Object value) {
        return new Fleet(List.of(
                Fleet.host("/a", Map.of("v", 1)),
                Fleet.host("/odd", Map.of("v", value)),
                Fleet.host("/b", Map.of("v", 3))));
    }
}
