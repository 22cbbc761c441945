package dev.orrery.protocol.services.map;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReplicatedMapTest {
    private static final List<String> NAMES = List.of("a", "b", "c", "d");

    private record Change(String name, Version version, long id, int sizeBytes) implements ReplicatedMap.Write {
        @Override
        public boolean isSigned() {
            return false;
        }
    }

    private final Random random = new Random(1);
    private final List<Change> made = new ArrayList<>();

    /** By write, the ids of the puts that it stands for the end of, as the oracle reckons them. */
    private final Map<Change, Set<Long>> ends = new HashMap<>();

    private int valueBytes = 20;
    private int summaries;

    /** A copy of the map, beside an oracle that keeps every put and every tombstone for ever. */
    private final class Host {
        ReplicatedMap<Change> map = new ReplicatedMap<>();
        DotSource dots = new DotSource(random);
        Set<Change> puts = new HashSet<>();
        Set<Long> tombstones = new HashSet<>();

        Set<Change> expected(String name) {
            return puts.stream()
                    .filter(put -> put.name.equals(name) && !tombstones.contains(put.id))
                    .collect(Collectors.toSet());
        }

        Change put(String name) {
            return change(name, map.put(name, dots));
        }

        Change remove(String name) {
            return change(name, map.removal(name));
        }

        private Change change(String name, Version version) {
            Change change = make(
                    name,
                    version,
                    valueBytes,
                    expected(name).stream().map(Change::id).collect(Collectors.toSet()));
            take(List.of(change));
            compact();
            return change;
        }

        void compact() {
            map.summary(dots).ifPresent(version -> {
                summaries++;
                take(List.of(make(ReplicatedMap.SUMMARY, version, 20, Set.copyOf(tombstones))));
            });
        }

        void take(Collection<Change> writes) {
            for (Change write : List.copyOf(writes)) {
                map.add(write);
                tombstones.addAll(ends.get(write));
                if (write.version.kind() == Version.Kind.PUT) {
                    puts.add(write);
                }
            }
        }

        /** Starts again from a disk, which may be its own, another's or empty. */
        void restartFrom(Host disk) {
            List<Change> stored = shuffled(disk.map.writes());
            puts = new HashSet<>(disk.puts);
            tombstones = new HashSet<>(disk.tombstones);
            dots = new DotSource(random);
            map = new ReplicatedMap<>();
            stored.forEach(map::add);
        }
    }

    /** Its version goes through the encoding. */
    private Change make(String name, Version version, int moreBytes, Set<Long> ended) {
        byte[] bytes = version.write(new ByteWriter()).toByteArray();
        Change change = new Change(
                name, Version.read(version.kind(), new ByteReader(bytes)), random.nextLong(), bytes.length + moreBytes);
        made.add(change);
        ends.put(change, ended);
        return change;
    }

    private List<Change> shuffled(Collection<Change> writes) {
        List<Change> list = new ArrayList<>(writes);
        Collections.shuffle(list, random);
        return list;
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @Test
    void everyCopyAgreesWithAnOracleThatKeepsEveryTombstone() {
        for (int seed = 0; seed < Integer.getInteger("orrery.seeds", 150); seed++) {
            random.setSeed(seed);
            made.clear();
            ends.clear();
            valueBytes = any(List.of(100, 700, 3_000));
            List<Host> hosts =
                    Stream.generate(Host::new).limit(2 + random.nextInt(4)).toList();
            for (int step = 0; step < 300; step++) {
                // The first host is away for most of the run.
                List<Host> present = step < 30 || step > 280 ? hosts : hosts.subList(1, hosts.size());
                Host host = any(present);
                act(host, any(present));
                for (String name : NAMES) {
                    assertThat(Set.copyOf(host.map.live(name)))
                            .as("seed %d, step %d", seed, step)
                            .isEqualTo(host.expected(name));
                }
            }
            assertConverge(hosts, seed);
        }
        assertThat(summaries).isGreaterThan(1_000);
    }

    private void act(Host host, Host other) {
        switch (random.nextInt(16)) {
            case 0, 1, 2, 3, 4, 5 -> host.put(any(NAMES));
            case 6, 7, 8 -> host.remove(any(NAMES));
            case 9, 10 -> host.take(shuffled(other.map.writes()));
            case 11, 12 ->
                host.take(shuffled(other.map.writes()).stream()
                        .limit(random.nextInt(4))
                        .toList());
            case 13 -> host.take(made.isEmpty() ? List.of() : List.of(any(made)));
            case 14 -> host.restartFrom(any(List.of(host, host, other, new Host())));
            default -> host.map = host.map.copy();
        }
    }

    private void assertConverge(List<Host> hosts, int seed) {
        Host first = hosts.get(0);
        hosts.forEach(host -> first.take(host.map.writes()));
        hosts.forEach(host -> host.take(shuffled(first.map.writes())));
        for (Host host : hosts) {
            assertThat(host.map.hash()).as("seed %d", seed).isEqualTo(first.map.hash());
            assertThat(host.map.values()).as("seed %d", seed).isEqualTo(first.map.values());
        }
        Host one = new Host();
        Host other = new Host();
        one.take(made);
        other.take(shuffled(made));
        assertThat(Set.copyOf(other.map.writes())).as("seed %d", seed).isEqualTo(Set.copyOf(one.map.writes()));
    }

    @Test
    void aLoserDoesNotComeBackWhenTheWinnerIsRemoved() {
        Host one = new Host();
        Host other = new Host();
        List<Change> rivals = List.of(one.put("a"), other.put("a"));
        one.take(rivals);
        other.take(rivals);
        assertThat(one.map.get("a")).isEqualTo(other.map.get("a"));
        other.take(List.of(one.remove("a")));
        other.take(rivals);
        assertThat(other.map.get("a")).isNull();
    }

    @Test
    void anyFirstPartOfACopyShowsNoReplacedValue() {
        Host host = new Host();
        Stream.of("a", "a", "a", "b", "b").forEach(host::put);
        host.remove("a");
        ReplicatedMap<Change> newcomer = new ReplicatedMap<>();
        host.map.writes().stream().sorted(ReplicatedMap.SENDING_ORDER).forEach(write -> {
            newcomer.add(write);
            assertThat(host.map.values()).containsAll(newcomer.values());
        });
    }

    @Test
    void itsSizeDependsOnTheRunsAndNotOnTheRemovals() {
        ReplicatedMap<Change> map = new ReplicatedMap<>();
        for (int run = 0; run < 100; run++) {
            DotSource dots = new DotSource(random);
            for (int i = 0; i < 200; i++) {
                map.add(make("n" + i, map.put("n" + i, dots), 20, Set.of()));
                map.add(make("n" + i, map.removal("n" + i), 20, Set.of()));
                map.summary(dots).ifPresent(summary -> map.add(make(ReplicatedMap.SUMMARY, summary, 20, Set.of())));
            }
        }
        assertThat(map.history(ReplicatedMap.SUMMARY)).singleElement().matches(summary -> summary.sizeBytes < 100 * 13);
        assertThat(map.sizeBytes()).isLessThan(8 << 10);
        assertThat(made).noneMatch(map::isNews);
    }

    @Test
    void pastItsLimitItForgetsTheOldestRunsAndLosesNoValue() {
        Host host = new Host();
        Change kept = host.put("a");
        for (int batch = 0; batch < 6; batch++) {
            DotSet runs = new DotSet();
            for (int i = 0; i < 20_000; i++) {
                runs.addAll(DotSet.of(new Dot(batch * 20_000L + i, 1)));
            }
            host.take(List.of(make("b", Version.removal(1, runs), 0, Set.of())));
            host.compact();
        }
        host.take(List.of(make("b", Version.removal(1, DotSet.of(new Dot(-1, 1))), 3 << 20, Set.of())));
        host.compact();
        assertThat(host.map.sizeBytes()).isLessThan(Compaction.MAX_SUMMARY_BYTES + 200);
        assertThat(host.map.isReplaced(new Dot(0, 1))).isFalse();
        assertThat(host.map.isReplaced(new Dot(30_000, 1))).isTrue();
        assertThat(host.map.values()).containsExactly(kept);
    }

    @Test
    void theGreatestStampAndCounterStopNoLaterChange() {
        Host host = new Host();
        Dot used = host.put("a").version.dot();
        Dot last = new Dot(used.run(), Dot.MAX_COUNTER);
        Version greatest = new Version(
                Version.Kind.PUT,
                new Dot(7, Dot.MAX_COUNTER),
                Dot.MAX_COUNTER,
                DotSet.range(last.run(), 0, last.counter()));
        host.take(List.of(make("a", greatest, 0, Set.of(made.get(0).id))));
        for (int i = 0; i < 20; i++) {
            Change later = host.put("a");
            assertThat(host.map.get("a")).isEqualTo(later);
        }
        host.remove("a");
        assertThat(host.map.get("a")).isNull();
        assertThat(host.put("b").version.stamp()).isLessThan(Dot.MAX_COUNTER / 2);
    }

    @Test
    void aCounterPastTheGreatestIsRefused() {
        byte[] bytes = new ByteWriter()
                .varint(1)
                .fixed64(7)
                .varint(1)
                .varint(Dot.MAX_COUNTER)
                .varint(Dot.MAX_COUNTER)
                .toByteArray();
        assertThatThrownBy(() -> DotSet.read(new ByteReader(bytes))).isInstanceOf(MalformedException.class);
    }
}
