package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class KeyTest {
    /** The oracle is the set of hosts that each key covers by name. */
    @Test
    void ofTwoKeysOneCoversTheOtherOrTheyShareNoHost() {
        Random random = new Random(1);
        List<String> hosts = new ArrayList<>();
        Set<Key> keys = new HashSet<>();
        for (int i = 0; i < 60; i++) {
            String zone = Names.ROOT;
            for (int parts = random.nextInt(3); parts >= 0; parts--) {
                String path = Names.child(zone, "n" + random.nextInt(parts == 0 ? 40 : 3));
                Key child = parts == 0 ? Key.host(path) : Key.zone(path);
                Key range = Key.zone(zone).rangeOf(child);
                keys.addAll(List.of(Key.zone(zone), range, range.rangeOf(child), child));
                zone = path;
            }
            hosts.add(zone);
        }
        Map<Key, Set<String>> covered = new HashMap<>();
        keys.forEach(key -> covered.put(key, hosts.stream().filter(key::covers).collect(Collectors.toSet())));
        for (Key a : keys) {
            ByteWriter out = new ByteWriter();
            a.write(out);
            assertThat(Key.read(new ByteReader(out.toByteArray()))).isEqualTo(a);
            for (Key b : keys) {
                if (a.covers(b)) {
                    assertThat(covered.get(a)).as("%s over %s", a, b).containsAll(covered.get(b));
                } else if (!b.covers(a)) {
                    assertThat(Collections.disjoint(covered.get(a), covered.get(b)))
                            .as("%s beside %s", a, b)
                            .isTrue();
                }
            }
        }
    }
}
