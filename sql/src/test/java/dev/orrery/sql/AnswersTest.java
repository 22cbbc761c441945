package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.sql.plan.Query;
import org.junit.jupiter.api.Test;

class AnswersTest {
    private static final Fleet FLEET =
            Fleet.of("role=web load=0.5 cpus=4", "role=web load=1.5 cpus=8", "role=db load=3 cpus=16", "cpus=4");

    @Test
    void groupsAreAveragedOverHostsNotOverZones() {
        Result result =
                FLEET.ask("SELECT role, count(*) AS n, avg(load) AS load FROM hosts GROUP BY role ORDER BY role");
        assertThat(result.columns()).containsExactly("role", "n", "load");
        assertThat(result.rows()).hasToString("[[db, 1, 3.0], [web, 2, 1.0], [NULL, 1, NULL]]");
        assertThat(result.warnings()).isEmpty();
    }

    @Test
    void aStarIsNameAndZoneThenTheAttributesInOrder() {
        Result result = FLEET.ask("SELECT * FROM hosts WHERE cpus = 4");
        assertThat(result.columns()).containsExactly("name", "zone", "cpus", "load", "role");
        assertThat(result.rows()).hasToString("[[/h0, /, 4, 0.5, web], [/h3, /, 4, NULL, NULL]]");
    }

    @Test
    void tiesAndUnorderedRowsGoByHostName() {
        assertThat(FLEET.rows("SELECT cpus FROM hosts LIMIT 3")).isEqualTo("[[4],[8],[16]]");
        assertThat(FLEET.rows("SELECT arg_min(name, cpus), list(cpus), string_agg(role) FROM hosts"))
                .isEqualTo("[['/h0',[4,8,16,4],'web,web,db']]");
    }

    @Test
    void aColumnIsNamedAsItWasWritten() {
        assertThat(FLEET.ask(
                                "SELECT COUNT(*), max(cpus\n + 1), ROLE, hosts.cpus, 1 AS \"One Two\" FROM hosts GROUP BY ALL")
                        .columns())
                .containsExactly("COUNT(*)", "max(cpus + 1)", "role", "cpus", "One Two");
    }

    @Test
    void childrensAnswersAreEasyToTakeApartWhateverTheirShape() {
        Fleet children = Fleet.of(
                "members=3 q:={\"role\":\"db\",\"N\":3}",
                "members=9 q:=[{\"role\":\"db\",\"N\":4},{\"role\":\"web\",\"N\":5}]");
        assertThat(Query.compile("FROM children", Limits.ONE_OFF).source()).isEqualTo(Query.Source.CHILDREN);
        assertThat(children.rows("SELECT q.n, q[1].role, q[2]['N'], q[-1]->>'N' + 1 FROM children"))
                .isEqualTo("[[3,'db',null,4],[[4,5],'db',5,6]]");
        assertThat(children.rows("SELECT sum(q[1]->>'N') / sum(c.members) FROM children c WHERE q[1].n > 3"))
                .isEqualTo("[[0.4444444444444444]]");
        assertThat(children.ask("SELECT nope FROM children").warnings())
                .containsExactly("no child has the attribute nope");
    }
}
