package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;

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
}
