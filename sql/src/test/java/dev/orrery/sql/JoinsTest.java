package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Value;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Joins, subqueries and UNNEST where DuckDB cannot be the oracle: columns that hosts may lack, and mixed types. */
class JoinsTest {
    @Test
    void aSearchFindsWhatComparingEveryRowFinds() {
        String keys =
                "(VALUES (1), (1.0), (1.10), ('1.10'), ('1.1'), ('1'), (true), ('true'), (-0.0), ([1.0]), ({'a': 1, 'b': 2}),"
                        + " (NULL), (DATE '2030-01-01'), ('2030-01-01T01:00+01'), (INTERVAL 1 DAY), ('24h'), (9007199254740993))";
        Fleet fleet = Fleet.of(
                "v=1",
                "v=1.10",
                "v:=\"1.10\"",
                "v=true",
                "v=0",
                "v:=[1]",
                "v:={\"b\":2.0,\"a\":1}",
                "",
                "v=2030-01-01",
                "v=P1D",
                "v=9007199254740992");
        for (String subject : List.of("v", "try_cast(v AS TIMESTAMP)", "try_cast(v AS INTERVAL)")) {
            String join = "SELECT name, k FROM hosts JOIN " + keys + " t(k) ON ";
            assertThat(fleet.rows(join + subject + " = k"))
                    .isNotEqualTo("[]")
                    .isEqualTo(fleet.rows(join + "(" + subject + " = k) IS TRUE"));
            assertThat(fleet.rows("SELECT " + subject + " IN " + keys + " FROM hosts"))
                    .isEqualTo(fleet.rows("SELECT " + subject + " IN " + keys.replace("VALUES", "") + " FROM hosts"));
        }
    }

    @Test
    void aKeyOfTheWrongTypeIsWarnedOf() {
        Fleet fleet = Fleet.of("v=1", "v:=[1]");
        for (String sql : List.of(
                "SELECT name FROM hosts JOIN (VALUES (1)) t(k) ON v = k",
                "SELECT name FROM hosts WHERE v IN (SELECT 1)")) {
            assertThat(fleet.rows(sql)).isEqualTo("[['/h0']]");
            assertThat(fleet.ask(sql).warnings())
                    .singleElement()
                    .asString()
                    .contains("/h1", "a list cannot be compared with 1");
        }
    }

    @Test
    void aNameThatIsAlsoAnAttributeIsAmbiguous() {
        String sql = "SELECT name FROM hosts, (SELECT avg(load) AS mean FROM hosts) WHERE load > mean";
        assertThat(Fleet.of("load=1", "load=3").rows(sql)).isEqualTo("[['/h1']]");
        assertThatThrownBy(() -> Fleet.of("load=1", "load=3 mean=9").ask(sql))
                .hasMessageContainingAll("mean is ambiguous", "column 76");
    }

    @Test
    void theSameHoldsForAnOuterColumnAndForRowsThatASubqueryKept() {
        Fleet fleet = Fleet.of("role=db r=1", "role=web");
        assertThatThrownBy(
                        () -> fleet.ask("SELECT (SELECT count(*) FROM hosts WHERE role = r) FROM (VALUES ('db')) t(r)"))
                .hasMessageContaining("r is ambiguous");
        assertThatThrownBy(() -> fleet.ask("SELECT r FROM (FROM hosts LIMIT 2), (VALUES (2)) t(r)"))
                .hasMessageContaining("r is ambiguous");
        assertThat(fleet.ask("SELECT role, rol FROM (FROM hosts LIMIT 2)").warnings())
                .containsExactly("no row of the subquery has the attribute rol");
    }

    @Test
    void aFilterCanSearchItsOwnLists() {
        Query filter = Query.filter("EXISTS (FROM unnest(disks) AS disk WHERE disk.free < least)");
        assertThat(Fleet.of("least=2 disks:=[{\"free\":5},{\"free\":1}]", "least=2 disks:=[{\"free\":5}]", "")
                        .hosts())
                .map(filter::matches)
                .containsExactly(true, false, false);
    }

    @Test
    void aStarSpreadsTheHostBesideTheJoinedColumns() {
        Result result = Fleet.of("role=db a=1", "role=web b=2")
                .ask("FROM hosts JOIN (VALUES ('db', 5)) t(role, Quota) USING (role)");
        assertThat(result.columns()).containsExactly("name", "zone", "a", "role", "Quota");
        assertThat(result.rows()).hasToString("[[/h0, /, 1, db, 5]]");
    }

    @Test
    void unnestKeepsTheOrderOfHostsAndItemsAndWarnsOfOtherTypes() {
        Fleet fleet = Fleet.of("tags:=[\"z\",\"a\"]", "tags=gpu", "", "tags:=[\"m\"]");
        Result result = fleet.ask("SELECT name, tag FROM hosts, unnest(tags) AS tag");
        assertThat(result.rows()).hasToString("[[/h0, z], [/h0, a], [/h3, m]]");
        assertThat(result.warnings()).containsExactly("tags was left out at 1 host (/h1): 'gpu' is not a list");
        assertThat(fleet.ask("SELECT unnest(tags) FROM hosts WHERE typeof(tags) = 'LIST'")
                        .warnings())
                .isEmpty();
        assertThat(fleet.rows("SELECT unnest(tags) AS tag FROM hosts WHERE tag > 'b'"))
                .isEqualTo("[['z'],['m']]");
    }

    @Test
    void manyRowsOfOneHostGroupAsThoseOfManyHostsDo() {
        List<Value> keys = Stream.of(
                        "0",
                        "-0.0",
                        "1",
                        "1.0",
                        "1.10",
                        "-2.5",
                        "9007199254740993",
                        "9007199254740992",
                        "true",
                        "pkg-",
                        "pkg-é",
                        "pkg-ｚ",
                        "pkg-😀",
                        "pkg-0123456789a",
                        "pkg-0123456789b")
                .map(Value::parse)
                .toList();
        for (int seed = 0; seed < 20; seed++) {
            List<Value> items = new Random(seed)
                    .ints(200, seed % 2 * 9, keys.size())
                    .mapToObj(keys::get)
                    .toList();
            Fleet one = new Fleet(List.of(Fleet.host("/a", Map.of("l", items))));
            Fleet many = new Fleet(items.stream()
                    .map(item -> Fleet.host("/a", Map.of("k", item)))
                    .toList());

            assertThat(one.rows("SELECT k, count(*) FROM hosts, unnest(l) t(k) GROUP BY k"))
                    .isEqualTo(many.rows("SELECT k, count(*) FROM hosts GROUP BY k"));
        }
    }

    @Test
    void theItemsOfAListHaveFields() {
        assertThat(Fleet.of("disks:=[{\"free\":1},{\"free\":2}]")
                        .rows("SELECT sum(disk.free), max(disk.disk.free) FROM hosts, unnest(disks) disk"))
                .isEqualTo("[[3,2]]");
    }

    @Test
    void aLeftJoinToNoHostsKeepsEveryRow() {
        assertThat(Fleet.of()
                        .rows("SELECT k, count(name) FROM (VALUES (1), (2)) t(k) LEFT JOIN hosts ON v = k GROUP BY k"))
                .isEqualTo("[[1,0],[2,0]]");
    }

    @Test
    void theWarningsOfASubqueryReachTheAnswer() {
        Result result = Fleet.of("v=1", "v=high", "v=5")
                .ask("SELECT count(*) FROM hosts WHERE name > (SELECT avg(v) FROM hosts)::TEXT");
        assertThat(result.warnings()).containsExactly("v was left out at 1 host (/h1): 'high' is not a number");
    }

    @Test
    void aLookupThatFindsSeveralRowsIsLeftOut() {
        Result result = Fleet.of("v=1", "v=2")
                .ask("SELECT (SELECT x FROM (VALUES (1, 7), (2, 8), (2, 9)) t(k, x) WHERE k = v) FROM hosts");
        assertThat(result.rows()).hasToString("[[7], [NULL]]");
        assertThat(result.warnings()).singleElement().asString().contains("/h1", "more than one row");
    }
}
