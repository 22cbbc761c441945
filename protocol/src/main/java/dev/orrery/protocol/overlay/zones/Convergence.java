package dev.orrery.protocol.overlay.zones;

import static java.util.Objects.requireNonNull;

import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.NameSketch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Computes the tables that a cluster's hosts would come to hold, and puts them in place. It lets a simulation of a
 * million hosts begin where joining would have ended; agents never use it.
 */
public final class Convergence {
    /** A live host, or with no overlay, one that has failed. */
    private record Entry(Contact contact, @Nullable ZoneOverlay overlay) {}

    private record Placed(Row row, List<Entry> hosts) {}

    /** The rows of one table, and the hosts under each. */
    private record Plan(Row[] live, List<Row> failed, Map<Key, Plan> below, List<Placed> placed) {}

    private final Map<Contact, ZoneOverlay> overlays = new HashMap<>();
    private final ZoneOverlay any;

    private Convergence(List<ZoneOverlay> live) {
        live.forEach(overlay -> overlays.put(overlay.context.self, overlay));
        this.any = live.get(0);
    }

    /** The overlays must be new, and have the same catalog and their own states. */
    public static void impose(List<ZoneOverlay> live, List<Contact> failed) {
        List<Entry> entries = new ArrayList<>();
        live.forEach(overlay -> entries.add(new Entry(overlay.context.self, overlay)));
        failed.forEach(contact -> entries.add(new Entry(contact, null)));
        Convergence convergence = new Convergence(live);
        install(convergence.plan(Key.ROOT, entries), 0);
        live.forEach(ZoneOverlay::assumeJoined);
    }

    private Plan plan(Key scope, List<Entry> entries) {
        Map<Key, Plan> below = new HashMap<>();
        List<Placed> placed = new ArrayList<>();
        List<Row> failed = new ArrayList<>();
        group(scope, entries).forEach((key, hosts) -> {
            Entry first = hosts.get(0);
            if (hosts.stream().allMatch(host -> host.overlay == null)) {
                Head head = Head.ofHost(first.contact)
                        .counting(
                                hosts.size(),
                                0,
                                1,
                                NameSketch.union(hosts.stream()
                                        .map(host -> NameSketch.of(host.contact.name(), 0))
                                        .toList()));
                failed.add(Row.first(key, null, Row.Status.FAILED, head, Cells.NONE, any.context));
            } else if (key.kind == Key.Kind.HOST) {
                placed.add(new Placed(
                        issue(
                                key,
                                Head.ofHost(first.contact),
                                requireNonNull(first.overlay).view.ownCells()),
                        hosts));
            } else {
                Plan inner = plan(key, hosts);
                below.put(key, inner);
                List<Branch> branches = List.of(inner.live);
                Head head = Head.summarize(branches, inner.failed);
                Cells cells = Issuer.fold(branches, key, any.replica.catalog(), any.context.log);
                placed.add(new Placed(issue(key, head, cells), hosts));
            }
        });
        return new Plan(placed.stream().map(Placed::row).toArray(Row[]::new), failed, below, placed);
    }

    private Row issue(Key key, Head head, Cells cells) {
        return Row.first(key, null, Row.Status.ALIVE, head, cells, requireNonNull(overlays.get(head.issuer())).context);
    }

    /** The hosts under each row of a scope's table, in the table's order. */
    private static Map<Key, List<Entry>> group(Key scope, List<Entry> entries) {
        Map<Key, List<Entry>> children = new LinkedHashMap<>();
        for (Entry entry : entries) {
            children.computeIfAbsent(scope.childToward(entry.contact.name()), key -> new ArrayList<>())
                    .add(entry);
        }
        Map<Key, Long> widths =
                children.keySet().stream().collect(Collectors.groupingBy(scope::rangeOf, Collectors.counting()));
        Map<Key, List<Entry>> rows = new TreeMap<>(Key.ORDER);
        children.forEach((child, hosts) -> {
            Key range = scope.rangeOf(child);
            boolean split = children.size() > Splitter.SPLIT_ABOVE && widths.getOrDefault(range, 0L) > 1;
            rows.computeIfAbsent(split ? range : child, key -> new ArrayList<>())
                    .addAll(hosts);
        });
        return rows;
    }

    private static void install(Plan plan, int level) {
        for (Placed placed : plan.placed) {
            for (Entry host : placed.hosts) {
                if (host.overlay != null) {
                    fill(host.overlay, level, placed.row, plan);
                }
            }
            Plan inner = plan.below.get(placed.row.key());
            if (inner != null) {
                install(inner, level + 1);
            }
        }
    }

    private static void fill(ZoneOverlay overlay, int level, Row own, Plan plan) {
        NodeContext context = overlay.context;
        Table table = overlay.view.tables().get(level);
        overlay.view.put(table, own);
        table.fill(plan.live);
        long expiresAt = context.now() + context.config.forgetAfterMillis();
        plan.failed.forEach(row -> overlay.view.bury(table, new Tombstone(row, expiresAt, true)));
        table.post.assumeIssued(own);
        table.pace.stagger(context);
    }
}
