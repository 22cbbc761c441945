package dev.orrery.protocol.services;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Value;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sql.Host;
import dev.orrery.sql.plan.Query;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NoticesTest {
    private record Notice(Value key, String value) implements Host {
        @Override
        public Value get(String column) {
            return column.equals("topic") ? key : Value.of(value);
        }

        @Override
        public Collection<String> columns() {
            return List.of("topic", "notice");
        }
    }

    @Test
    void twoKeysThatReadAsTheSameTextGiveTheLesserValue() {
        Notices notices = Fleet.of(Fleet.flat(1)).host(0).node().services().notices();
        Query query = Catalog.EMPTY.active(SystemQuery.LEAST.queryId()).query();
        byte[] state = query.encode(query.merge(
                List.of(query.lift(new Notice(Value.of("1"), "b")), query.lift(new Notice(Value.of(1L), "a")))));

        assertThat(notices.read(SystemQuery.LEAST, new Cell(2, List.of(), state)))
                .isEqualTo(Map.of("1", "a"));
    }
}
