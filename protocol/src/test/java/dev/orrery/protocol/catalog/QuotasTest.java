package dev.orrery.protocol.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.services.map.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Merging takes time in the square of one name's writes, so a message is cut down before it is merged. */
class QuotasTest {
    private static List<Entry> puts(int count, int valueBytes) {
        return IntStream.range(0, count)
                .mapToObj(run -> Item.of(MapName.INVARIANTS, "a", new byte[valueBytes], Version.first(run)))
                .toList();
    }

    @Test
    void allThatAnHonestHostCanHoldIsMerged() {
        assertThat(Quotas.openWritesThatFit(puts(4_096, 10))).hasSize(4_096);
    }

    @Test
    void ofMoreOnlyAQuotaIsMergedAndRemovalsComeFirst() {
        Version version = Catalog.EMPTY.map(MapName.INVARIANTS).removal("b");
        Entry removal = Removal.of(MapName.INVARIANTS, "b", version);
        Entry ofAnotherMap = KeyChange.remove(1);
        List<Entry> message = new ArrayList<>(puts(10_000, 10));
        message.addAll(List.of(removal, ofAnotherMap));

        assertThat(Quotas.openWritesThatFit(message))
                .hasSize(4_096)
                .contains(removal)
                .doesNotContain(ofAnotherMap);
        assertThat(Quotas.openWritesThatFit(puts(50, 200_000))).hasSize(41);
    }
}
