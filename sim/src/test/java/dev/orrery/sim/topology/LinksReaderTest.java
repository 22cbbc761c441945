package dev.orrery.sim.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class LinksReaderTest {
    @Test
    void aFencedTableWithGroupedDigitsIsRead() {
        assertThat(read("```csv\nsource;target;length\na;b;1\u00A0200,5\n```\n").length(0))
                .isEqualTo(1200.5);
    }

    @Test
    void aPointThatMayMarkThousandsIsRefusedOnlyAmongDecimalCommas() {
        assertThat(read("a;b;1.200\nb;c;1.5\n").length(0)).isEqualTo(1.2);
        assertThatThrownBy(() -> read("a;b;1.200\nb;c;1,5\n")).hasMessageContaining("line 1: the point in 1.200");
    }

    private static Topology read(String text) {
        return LinksReader.read(TopologyTable.parse(text));
    }
}
