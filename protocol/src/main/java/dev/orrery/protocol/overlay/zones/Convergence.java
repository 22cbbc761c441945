package dev.orrery.protocol.overlay.zones;

import static java.util.Objects.requireNonNull;

import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.NameSketch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Computes the tables that a cluster's hosts would come to hold, and puts them in place. It lets a simulation of a
 * million hosts begin where joining would have ended; agents never use it. It is here, and not in the simulator, so
 * that rows, keys and tables can stay private to this package.
 */
public final class Convergence {
    /** A row, the hosts that it stands for, and the rows of the table below it. */
    private record Subtree(Row row, List<Contact> hosts, List<Subtree> children) {}

    /** Of the live hosts. */
    private final Map<Contact, ZoneOverlay> overlays = new HashMap<>();

    private final ZoneOverlay any;

    private Convergence(List<ZoneOverlay> live) {
        live.forEach(overlay -> overlays.put(overlay.context.self, overlay));
        this.any = live.get(0);
    }

    /** The overlays must be new, and have the same catalog and their own states. */
    public static void impose(List<ZoneOverlay> live, List<Contact> failed) {
        List<Contact> hosts = Stream.concat(live.stream().map(overlay -> overlay.context.self), failed.stream())
                .toList();
        Convergence convergence = new Convergence(live);
        convergence.install(convergence.children(Key.ROOT, hosts), 0);
        live.forEach(ZoneOverlay::assumeJoined);
    }

    /** The rows of a scope's table, in order. */
    private List<Subtree> children(Key scope, List<Contact> hosts) {
        Map<Key, List<Contact>> named = hosts.stream()
                .collect(Collectors.groupingBy(
                        host -> scope.childToward(host.name()), LinkedHashMap::new, Collectors.toList()));
        Map<Key, Long> widths =
                named.keySet().stream().collect(Collectors.groupingBy(scope::rangeOf, Collectors.counting()));
        Map<Key, List<Contact>> rows = new TreeMap<>(Key.ORDER);
        named.forEach((child, within) -> {
            Key range = scope.rangeOf(child);
            boolean split = named.size() > Splitter.SPLIT_ABOVE && widths.getOrDefault(range, 0L) > 1;
            rows.computeIfAbsent(split ? range : child, key -> new ArrayList<>())
                    .addAll(within);
        });
        return rows.entrySet().stream()
                .map(row -> subtree(row.getKey(), row.getValue()))
                .toList();
    }

    private Subtree subtree(Key key, List<Contact> hosts) {
        Head head = Head.ofHost(
                hosts.get(0),
                overlays.getOrDefault(hosts.get(0), any).context.config.failureTimeoutMillis());
        if (hosts.stream().noneMatch(overlays::containsKey)) {
            List<NameSketch> names =
                    hosts.stream().map(host -> NameSketch.of(host.name(), 0)).toList();
            head = head.counting(hosts.size(), 0, 1, NameSketch.union(names));
            return new Subtree(Row.tombstone(key, null, Row.Status.FAILED, head, any.context), hosts, List.of());
        }
        if (key.kind == Key.Kind.HOST) {
            return new Subtree(issue(key, head, issuerOf(head).view.ownCells()), hosts, List.of());
        }
        List<Subtree> children = children(key, hosts);
        List<Row> live = rows(children, true);
        Cells cells = new CellMerger(any.context, any.replica).fold(live, key);
        return new Subtree(issue(key, Head.summarize(live, rows(children, false)), cells), hosts, children);
    }

    private Row issue(Key key, Head head, Cells cells) {
        return Row.first(key, null, Row.Status.ALIVE, head, cells, issuerOf(head).context);
    }

    private ZoneOverlay issuerOf(Head head) {
        return requireNonNull(overlays.get(head.issuer()));
    }

    private static List<Row> rows(List<Subtree> table, boolean alive) {
        return table.stream()
                .map(Subtree::row)
                .filter(row -> row.isAlive() == alive)
                .toList();
    }

    private void install(List<Subtree> subtrees, int level) {
        Row[] live = rows(subtrees, true).toArray(Row[]::new);
        List<Row> failed = rows(subtrees, false);
        for (Subtree subtree : subtrees) {
            subtree.hosts.stream().map(overlays::get).filter(Objects::nonNull).forEach(overlay -> {
                View view = overlay.view;
                Table table = view.tables().get(level);
                // If the row is a range's, this adds the table below.
                view.put(table, subtree.row);
                view.fill(table, live);
                failed.forEach(row -> view.put(table, new Tombstone(row, view.newExpiry(), true)));
            });
            install(subtree.children, level + 1);
        }
    }
}
