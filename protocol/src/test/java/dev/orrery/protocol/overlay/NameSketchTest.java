package dev.orrery.protocol.overlay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class NameSketchTest {
    @Test
    void itFindsTheHostsThatAnotherLacksExactlyWhenSmallAndNeverFalselyWhenLarge() {
        Random random = new Random(1);
        for (int trial = 0; trial < 500; trial++) {
            int fleet = trial % 2 == 0 ? NameSketch.SIZE : 400;
            Set<String> earlier = some(random, fleet);
            Set<String> later = some(random, fleet);
            Set<String> lacking = new HashSet<>(earlier);
            lacking.removeAll(later);
            NameSketch unknown = sketch(earlier).unknownTo(sketch(later));
            assertThat(sketch(lacking).plus(unknown)).isEqualTo(sketch(lacking));
            if (fleet == NameSketch.SIZE) {
                assertThat(unknown).isEqualTo(sketch(lacking));
            }
        }
    }

    @Test
    void theOrderOfMergingDoesNotMatter() {
        List<String> hosts = new ArrayList<>(some(new Random(2), 1_000));
        NameSketch whole = sketch(hosts);
        Collections.shuffle(hosts, new Random(3));
        assertThat(sketch(hosts.subList(0, 70)).plus(sketch(hosts.subList(50, hosts.size()))))
                .isEqualTo(whole);
        assertThat(whole.listed()).isEqualTo(NameSketch.SIZE);
    }

    @Test
    void aDepartureExplainsTheAbsenceOfItsOwnRunAndEarlierOnes() {
        NameSketch left = NameSketch.of("/a", 3).allDeparted();
        assertThat(left.accountsFor(NameSketch.of("/a", 2))).isTrue();
        assertThat(left.accountsFor(NameSketch.of("/a", 3))).isTrue();
        assertThat(left.accountsFor(NameSketch.of("/a", left.nextRun("/a")))).isFalse();
    }

    @Test
    void itIsReadAsItWasWrittenAndRefusedOutOfOrder() {
        NameSketch sketch =
                sketch(some(new Random(4), 300)).plus(NameSketch.of("/gone", 7).allDeparted());
        ByteWriter out = new ByteWriter();
        sketch.write(out);
        assertThat(NameSketch.read(new ByteReader(out.toByteArray()))).isEqualTo(sketch);
        ByteWriter twice =
                new ByteWriter().varint(2).fixed32(5).varint(0).fixed32(5).varint(1);
        assertThatThrownBy(() -> NameSketch.read(new ByteReader(twice.varint(0).toByteArray())))
                .isInstanceOf(MalformedException.class);
    }

    private static Set<String> some(Random random, int fleet) {
        Set<String> hosts = new HashSet<>();
        random.ints(fleet, 0, fleet).forEach(i -> hosts.add("/h" + i));
        return hosts;
    }

    private static NameSketch sketch(Collection<String> hosts) {
        return NameSketch.union(
                hosts.stream().map(host -> NameSketch.of(host, 0)).toList());
    }
}
