package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.SqlException;
import dev.orrery.sql.plan.Query;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is unsupported is refused, with its place and a hint. */
class RefusalTest {
    /** The ¶ marks where the error must point. */
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '§', textBlock = """
            ¶SELCT 1 FROM hosts => expected SELECT
            ¶DELETE FROM hosts => only SELECT
            WITH ¶RECURSIVE a AS (SELECT 1) SELECT * FROM a => RECURSIVE is not supported
            WITH a AS (FROM hosts), ¶a AS (FROM hosts) FROM a => twice
            SELECT 1¶ => FROM hosts
            SELECT ¶load => add FROM hosts
            SELECT (SELECT count(*)¶) FROM hosts => add FROM hosts
            SELECT 1 FROM ¶machines => use hosts or children
            SELECT 1 FROM hosts JOIN ¶children ON true => both hosts and children
            SELECT 1 FROM hosts a JOIN ¶hosts b ON a.peer = b.name => give one side a GROUP BY
            SELECT 1 FROM hosts, (SELECT name FROM ¶hosts WHERE up) b => give one side a GROUP BY
            SELECT 1 FROM hosts ¶RIGHT JOIN (VALUES (1)) ON true => swap the tables
            SELECT 1 FROM hosts ¶ANTI JOIN (VALUES (1)) ON true => NOT EXISTS
            SELECT 1 FROM hosts JOIN (VALUES (1)) v¶ => ON or USING
            SELECT 1 FROM hosts, (VALUES (1, 2), ¶(3)) => same number
            SELECT 1 FROM hosts, ¶(VALUES (1)) v(a, b) => more names
            SELECT 1 FROM hosts v, ¶(VALUES (1)) v => two tables
            SELECT ¶zone FROM hosts, (VALUES (1)) v(zone) => ambiguous
            SELECT ¶v.b FROM hosts, (VALUES (1)) v(a) => the columns are a
            SELECT ¶role FROM (SELECT load FROM hosts) => the columns are load
            SELECT 1 FROM hosts h WHERE a > (SELECT avg(a) FROM hosts WHERE b < ¶h.b) => only by equalities
            SELECT (SELECT max(a - ¶h.a) FROM hosts) FROM hosts h => join to a subquery with GROUP BY
            SELECT 1 FROM hosts h, (SELECT max(a) FROM hosts WHERE b = ¶h.b) => join to a subquery with GROUP BY
            SELECT ¶(SELECT a FROM hosts WHERE name = h.peer) FROM hosts h => select an aggregate
            SELECT ¶(SELECT a FROM hosts WHERE b = h.b ORDER BY c LIMIT 1) FROM hosts h => arg_max
            SELECT 1 FROM hosts WHERE a IN (¶SELECT a, b FROM hosts) => more than one column
            SELECT 1 FROM hosts WHERE ¶(a, b) IN (SELECT a, b FROM hosts) => use a list
            SELECT 1 FROM hosts WHERE a > ¶ALL (SELECT a FROM hosts) => min or max
            SELECT 1 FROM hosts LIMIT ¶(SELECT count(*) FROM hosts) => constant
            SELECT sum(¶unnest(ports)) FROM hosts => put it in FROM
            SELECT ¶unnest(list(a)) FROM hosts => in a subquery
            SELECT 1 FROM hosts, ¶range(3) => VALUES
            SELECT ¶unnest(unnest(tags)) FROM hosts => flatten
            SELECT 1 FROM hosts ¶UNION SELECT 2 FROM hosts => UNION
            SELECT 1 FROM hosts; ¶SELECT 2 => one SELECT at a time
            SELECT 1 FROM hosts LIMIT 1 ¶WHERE a => in that order
            SELECT 1 FROM hosts ¶USING SAMPLE 3 => sampling
            SELECT rank() ¶OVER (ORDER BY a) FROM hosts => window
            SELECT ¶DISTINCT ON (a) b FROM hosts => arg_min
            SELECT a FROM hosts GROUP BY ¶ROLLUP (a) => ROLLUP
            SELECT quantile(a, ¶50) FROM hosts => from 0 to 1
            SELECT ¶frob(a) FROM hosts => no function frob
            SELECT ¶a::BLOB FROM hosts => no type BLOB
            SELECT ¶DATE '2021-02-29' FROM hosts => not a timestamp
            SELECT INTERVAL 5 ¶FROM hosts => a unit
            SELECT ¶date_trunc('fortnight', a) FROM hosts => not a unit
            SELECT ¶strftime(a, '%Q') FROM hosts => in a format
            SELECT 1 FROM hosts WHERE a > ¶now() => one-off
            SELECT ¶group FROM hosts => write "group"
            SELECT ¶'abc FROM hosts => never closed
            SELECT 1 FROM hosts WHERE a = ¶‘x’ => straight
            SELECT 1 FROM hosts WHERE a = ¶1.2.3 => single quotes
            SELECT 1 FROM hosts WHERE a > ¶10GB => no unit
            SELECT 1 FROM hosts WHERE a = ¶? => has no value
            SELECT 1 FROM hosts WHERE 1 < a ¶< 3 => BETWEEN
            SELECT 1 FROM hosts WHERE ¶count(*) > 1 => HAVING
            SELECT sum(¶max(a)) FROM hosts => out of place
            SELECT ¶role, count(*) FROM hosts => add it to GROUP BY
            SELECT ¶*, count(*) FROM hosts => name the columns
            SELECT ¶lower(a, b) FROM hosts => it takes 1
            SELECT ¶lower(DISTINCT a) FROM hosts => not an aggregate
            SELECT ¶sum() FROM hosts => it takes 1
            SELECT sum(a ORDER BY ¶b) FROM hosts => remove it
            SELECT max(a, ¶b) FROM hosts => constant
            SELECT max(a, ¶0) FROM hosts => from 1
            SELECT approx_quantile(a, ¶95) FROM hosts => from 0 to 1
            SELECT list(DISTINCT a ORDER BY ¶b) FROM hosts => only by its argument
            SELECT DISTINCT a FROM hosts ORDER BY ¶b => select it too
            SELECT a FROM hosts ORDER BY ¶2 => from 1 to 1
            SELECT a FROM hosts ORDER BY ¶'a' => no quotes
            SELECT a FROM hosts LIMIT ¶-1 => 0 or more
            SELECT ¶a / 0 FROM hosts => division by zero
            SELECT ¶a + 'x' FROM hosts => not a number
            SELECT ¶regexp_matches(a, '(') FROM hosts => invalid
            SELECT ¶regexp_matches(a, '((a{999}){999}){999}') FROM hosts => limit
            SELECT ¶regexp_matches(a, '(a{9}[)]){999}') FROM hosts => limit
            SELECT ¶regexp_matches(a, '[!-[:x](a{9}){999}:]') FROM hosts => limit
            SELECT ¶regexp_matches(a, '(a{9}[\\d-[:alpha:])]){999}') FROM hosts => limit
            SELECT ¶regexp_matches(a, 'a{20}(?s){20}(?s){20}') FROM hosts => limit
            SELECT ¶regexp_matches(a, 'a{20}\\Q\\E{20}\\Q\\E{20}') FROM hosts => limit
            SELECT ¶regexp_matches(a, '(?i)ᲀ') FROM hosts => U+1C80
            SELECT ¶regexp_matches(a, '[a-\\x{2000}]', 'i') FROM hosts => U+1C80
            SELECT ¶a->'$.b[*]' FROM hosts => wildcard
            SELECT list_transform([1], lambda x: sum(¶x)) FROM hosts => lambda
            """)
    void anErrorPointsAtItsCause(String marked, String words) {
        int position = marked.indexOf('¶');
        assertThatThrownBy(() -> Query.compile(marked.replace("¶", ""), Limits.ONE_OFF))
                .hasMessageContainingAll(words, " at line 1, column " + (position + 1) + "; ")
                .isInstanceOfSatisfying(
                        SqlException.class, e -> assertThat(e.position()).isEqualTo(position));
    }

    @Test
    void aMessageIsOneLineThatCountsLines() {
        assertThatThrownBy(() -> Query.compile("SELECT a\nFROM hosts\n  WHERE b 'x\n\u001b'", Limits.ONE_OFF))
                .hasMessageContaining("line 3, column 9")
                .hasMessageNotContainingAny("\n", "\u001b");
    }

    @Test
    void aFilterIsABareConditionWithItsOwnPositions() {
        Query filter = Query.filter("role = 'web' AND load < 1");
        assertThat(Fleet.of("role=web load=0.5", "role=web load=2", "role=web", "role=web load=x")
                        .hosts())
                .map(filter::matches)
                .containsExactly(true, false, false, false);
        assertThatThrownBy(() -> Query.filter("a = 1 LIMIT 1")).hasMessageContaining("column 7");
    }

    @Test
    void anAliasThatIsAlsoSomeHostsAttributeIsRefused() {
        assertThatThrownBy(() -> Fleet.of("a=1 b=5", "a=9").ask("SELECT a AS b FROM hosts WHERE b > 2"))
                .hasMessageContaining("both an alias and an attribute");
    }
}
