package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.testing.Fleet;
import org.junit.jupiter.api.Test;

/** Shows that the assertions, on which the simulations rely, can fail. */
class ViewTest {
    private final View view =
            ((ZoneOverlay) TableCorruptor.field(Fleet.of(Fleet.flat(3)).host(0).peek(), "overlay")).view;
    private final Table table = view.root();
    private final Row other = table.others().get(0);

    @Test
    void aVersionMayNotGoBack() {
        Row older = TableCorruptor.row(other.key(), other.version.at(0), other.head(), Cells.NONE);
        assertThatThrownBy(() -> view.put(table, older)).hasMessageContaining("goes back");
    }

    @Test
    void aRowMustBelongInItsTable() {
        Row stray = TableCorruptor.row(Key.host("/elsewhere/h"), other.version, other.head(), Cells.NONE);
        assertThatThrownBy(() -> view.put(table, stray)).hasMessageContaining("hosts overlap");
    }

    @Test
    void aTablesHashMustMatchItsRows() {
        table.live()[0] = table.live()[1];
        assertThatThrownBy(table::hash).hasMessageContaining("a wrong hash");
    }
}
