package dev.orrery.protocol.overlay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Value;
import dev.orrery.base.Hashes;
import dev.orrery.protocol.overlay.zones.TableCorruptor;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** A fleet whose hosts each have a list of numbers, and the answers over them, worked out without the SQL engine. */
final class ItemLists {
    static final int HOSTS = 8;
    static final String FROM = " FROM hosts, UNNEST(items) AS t(item)";
    static final String LIST = "SELECT name, item" + FROM + " ORDER BY item";
    static final int GROUP_COUNT = 500;
    static final String GROUPS = "SELECT item % " + GROUP_COUNT + ", count(*), sum(item)" + FROM + " GROUP BY 1";

    enum Layout {
        ZONES,
        MESH
    }

    final Fleet fleet;

    private final Random random;
    private final Map<String, List<Long>> items = new HashMap<>();

    /** Every set of items that each host has had. */
    private final Map<String, Set<Set<Long>>> history = new HashMap<>();

    ItemLists(Layout layout, int rows, long seed) {
        this.fleet =
                layout == Layout.ZONES ? Fleet.of(Fleet.zoned(HOSTS, 2)) : MeshFleet.of(Topologies.grid(4, 2)).fleet;
        this.random = new Random(seed);
        fleet.cluster.hosts().forEach(host -> replace(host, rows / HOSTS));
    }

    /** A query's SQL gives its name. */
    ItemLists install(String... queries) {
        for (String sql : queries) {
            fleet.install(fleet.host(0), nameOf(sql), sql);
        }
        fleet.cluster.runFor(10_000);
        return this;
    }

    static String nameOf(String sql) {
        return "q" + Long.toHexString(Hashes.of(sql));
    }

    void replace(SimulatedHost host, int count) {
        set(host, random.longs(count, 0, 1L << 40).boxed().toList());
    }

    /** Removes some of a host's items, and adds some. */
    void edit(SimulatedHost host, int removed, int added) {
        List<Long> list = new ArrayList<>(items.get(host.name()));
        for (int i = 0; i < removed && !list.isEmpty(); i++) {
            list.remove(random.nextInt(list.size()));
        }
        random.longs(added, 0, 1L << 40).forEach(list::add);
        set(host, list);
    }

    private void set(SimulatedHost host, List<Long> list) {
        items.put(host.name(), list);
        history.computeIfAbsent(host.name(), name -> new HashSet<>()).add(Set.copyOf(list));
        host.set("items", list);
    }

    List<List<Value>> rowsAt(SimulatedHost host, String sql) {
        return fleet.get(host, nameOf(sql), "/").rows();
    }

    /** The answer to {@link #LIST}. */
    List<List<Value>> list() {
        Map<Long, List<Value>> rows = new TreeMap<>();
        items.forEach((name, list) -> list.forEach(item -> rows.put(item, List.of(Value.of(name), Value.of(item)))));
        return List.copyOf(rows.values());
    }

    /** The answer to {@link #GROUPS}. */
    List<List<Value>> groups() {
        return all().stream()
                .collect(Collectors.groupingBy(
                        item -> item % GROUP_COUNT, TreeMap::new, Collectors.summarizingLong(item -> item)))
                .entrySet()
                .stream()
                .map(group -> List.of(
                        Value.of(group.getKey()),
                        Value.of(group.getValue().getCount()),
                        Value.of(group.getValue().getSum())))
                .toList();
    }

    /** In order. */
    Set<Long> all() {
        return items.values().stream().flatMap(List::stream).collect(Collectors.toCollection(TreeSet::new));
    }

    void assertEveryHostHas(String sql, List<List<Value>> truth) {
        for (SimulatedHost host : fleet.cluster.hosts()) {
            // A failure would print both lists whole.
            assertThat(rowsAt(host, sql).equals(truth))
                    .as("the answer to %s at %s is exact", sql, host)
                    .isTrue();
        }
    }

    /** An answer to {@link #LIST} may be old, but each host's rows in it must be ones that it once had together. */
    void assertWasOnceTrue(List<List<Value>> rows) {
        assertThat(rows.stream().map(row -> (Long) row.get(1).toJava()).toList())
                .isSorted();
        Map<String, List<Long>> byHost = rows.stream()
                .collect(Collectors.groupingBy(
                        row -> row.get(0).display(),
                        Collectors.mapping(row -> (Long) row.get(1).toJava(), Collectors.toList())));
        byHost.forEach((name, list) -> {
            Set<Long> distinct = Set.copyOf(list);
            assertThat(distinct.size() == list.size() && history.get(name).contains(distinct))
                    .as("%s once had these %d items", name, list.size())
                    .isTrue();
        });
    }

    /** The states that a host would answer from. */
    static List<Cell> heldCells(SimulatedHost host, String sql, String zone) {
        Overlay overlay = (Overlay) TableCorruptor.field(host.node(), "overlay");
        StandingState state = overlay.local(Hashes.of(sql), zone);
        return state == null ? List.of() : cells(state.states());
    }

    private static List<Cell> cells(Folded.Part part) {
        return part instanceof Cell cell
                ? List.of(cell)
                : ((Folded.Merger) part)
                        .parts().stream().flatMap(each -> cells(each).stream()).toList();
    }

    long bytesSent() {
        return fleet.cluster.hosts().stream()
                .mapToLong(SimulatedHost::bytesSent)
                .sum();
    }
}
