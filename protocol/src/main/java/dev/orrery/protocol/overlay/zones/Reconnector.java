package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Keeps looking for hosts that this one's tables lack: at the seeds, at remembered peers, and where failed hosts were. So
 * a split cluster finds itself again, however long the split. Each host looks less often the more there are to share the
 * work, so the load on a seed does not grow with the fleet.
 */
final class Reconnector {
    private static final long MIN_MILLIS = 1_000;
    private static final long MILLIS_PER_MEMBER = 400;
    private static final int MAX_REMEMBERED = 32;
    private static final int MAX_GREETED_SEEDS = 3;

    private final NodeContext context;
    private final View view;
    private final AntiEntropy antiEntropy;
    private final Set<Address> remembered;
    private final Set<Address> own = new HashSet<>(2);
    private final Set<Address> toGreet = new LinkedHashSet<>(2);
    private List<Address> seeds = List.of();
    private long seekAt = Time.LONG_AGO;
    private long dueAt = Time.LONG_AGO;
    private long seenShape = -1;

    Reconnector(NodeContext context, View view, AntiEntropy antiEntropy, List<Address> remembered) {
        this.context = context;
        this.view = view;
        this.antiEntropy = antiEntropy;
        this.remembered = new LinkedHashSet<>(remembered);
        own.add(context.self.address());
    }

    void seeds(List<Address> addresses) {
        addresses.stream()
                .filter(address -> !seeds.contains(address))
                .limit(MAX_GREETED_SEEDS)
                .forEach(this::greet);
        seeds = addresses;
    }

    /** The seeds but for this host. */
    List<Address> seeds() {
        return seeds.stream().filter(address -> !own.contains(address)).toList();
    }

    boolean isOwnOnlySeed() {
        return !seeds.isEmpty() && own.containsAll(seeds);
    }

    void reachedSelf(Address address) {
        own.add(address);
    }

    /** The seeds and then the remembered peers, each starting where this host happens to, so that the load spreads. */
    List<Address> waysIn() {
        List<Address> ways = new ArrayList<>(seeds());
        Collections.rotate(ways, (int) (context.instance & 0xFFFF));
        remembered.stream()
                .filter(address -> !own.contains(address) && !ways.contains(address))
                .toList()
                .forEach(ways::add);
        return ways;
    }

    /** Has the address pinged once this host has joined, in case it belongs to another group. */
    void greet(Address address) {
        toGreet.add(address);
        dueAt = Time.LONG_AGO;
    }

    /** Also tries a few old peers that the tables lack: they may hold this host to have left, and be unable to hear it. */
    void joined() {
        Set<Address> present = present();
        remembered.stream()
                .filter(address -> !present.contains(address))
                .limit(MAX_GREETED_SEEDS)
                .forEach(toGreet::add);
        seekAt = Time.NEVER;
        dueAt = Time.LONG_AGO;
    }

    void assumeGreeted() {
        joined();
        toGreet.clear();
    }

    void remember(Address address) {
        remembered.remove(address);
        remembered.add(address);
        if (remembered.size() > MAX_REMEMBERED) {
            remembered.remove(remembered.iterator().next());
        }
    }

    Set<Address> remembered() {
        return remembered;
    }

    long poll() {
        long now = context.now();
        if (now < dueAt && view.shape() == seenShape) {
            return dueAt;
        }
        seenShape = view.shape();
        toGreet.stream().filter(address -> !own.contains(address)).forEach(antiEntropy::meet);
        toGreet.clear();
        if (now >= seekAt) {
            seek();
        }
        seekAt = schedule(seekAt, view.tables().get(0));
        dueAt = seekAt;
        for (Table table : view.tables()) {
            List<Row> failed = table.failed();
            if (failed.isEmpty()) {
                table.reunionAt = Time.NEVER;
                continue;
            }
            if (now >= table.reunionAt) {
                antiEntropy.meet(context.anyOf(context.anyOf(failed).head().contacts()));
            }
            table.reunionAt = schedule(table.reunionAt, table);
            dueAt = Math.min(dueAt, table.reunionAt);
        }
        return dueAt;
    }

    /** Keeps a time that is still ahead, unless the group has since shrunk too far for it. */
    private long schedule(long at, Table table) {
        long period = Math.max(MIN_MILLIS, view.summary(table).members() * MILLIS_PER_MEMBER);
        boolean stands = at > context.now() && at <= context.now() + 2 * period;
        return stands ? at : context.now() + MIN_MILLIS / 4 + context.random.nextLong(2 * period - MIN_MILLIS / 4);
    }

    private Set<Address> present() {
        Set<Address> present = new HashSet<>();
        for (Table table : view.tables()) {
            table.others().forEach(row -> row.head().contacts().forEach(contact -> present.add(contact.address())));
        }
        return present;
    }

    private void seek() {
        List<Address> candidates = waysIn();
        if (candidates.isEmpty()) {
            return;
        }
        Set<Address> present = present();
        remembered.removeAll(present);
        candidates.removeAll(present);
        if (!candidates.isEmpty()) {
            antiEntropy.meet(context.anyOf(candidates));
        }
    }
}
