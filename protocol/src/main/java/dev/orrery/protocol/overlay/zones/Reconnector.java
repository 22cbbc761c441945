package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps looking for hosts that this one's tables lack: at the seeds, at remembered peers, and where failed hosts were. So
 * a split cluster finds itself again, however long the split. Each host looks less often the more there are to share the
 * work, so the load on a seed does not grow with the fleet.
 */
final class Reconnector implements View.Listener {
    private static final int MAX_REMEMBERED = 32;
    private static final int MAX_GREETED_SEEDS = 3;

    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    private final GossipSender sender;
    private final Set<Address> remembered;
    private final Set<Address> own = new HashSet<>(2);
    private final Set<Address> toGreet = new LinkedHashSet<>(2);
    private final PerTable<Long> tryFailedAt;
    private final Task task;
    private List<Address> seeds = List.of();
    private long trySeedsAt = Time.NEVER;

    Reconnector(
            NodeContext context,
            ZoneTiming timing,
            Lifecycle lifecycle,
            View view,
            GossipSender sender,
            List<Address> remembered) {
        this.context = context;
        this.timing = timing;
        this.view = view;
        this.sender = sender;
        this.remembered = new LinkedHashSet<>(remembered);
        this.tryFailedAt = new PerTable<>(view, false, table -> Time.NEVER);
        this.task = lifecycle.whileMember(TurnStep.GOSSIP, this::reconnect).wokenBy(view.contactChanges);
        own.add(context.self.address());
        view.listen(this);
        context.moved.listen(this::moved);
    }

    @Override
    public void expired(Row tombstone) {
        if (tombstone.failedHosts() > 0 && tombstone.key().kind != Key.Kind.LOST) {
            remember(tombstone.head().issuer().address());
        }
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

    /** The seeds and then the remembered peers. Each host starts at a different seed, so that the load spreads. */
    List<Address> entryPoints() {
        List<Address> rotated = new ArrayList<>(seeds());
        Collections.rotate(rotated, (int) (context.instance & 0xFFFF));
        return Stream.concat(rotated.stream(), remembered.stream().filter(address -> !own.contains(address)))
                .distinct()
                .toList();
    }

    /** Has the address pinged once this host has joined, in case it belongs to another group. */
    void greet(Address address) {
        toGreet.add(address);
        task.wake();
    }

    /** Greets a few old peers that the tables lack. They may believe that this host has left, and so never look for it. */
    void joined() {
        Set<Address> present = present();
        remembered.stream()
                .filter(address -> !present.contains(address))
                .limit(MAX_GREETED_SEEDS)
                .forEach(toGreet::add);
        trySeedsAt = Time.NEVER;
    }

    /** For {@link Convergence}. */
    void assumeJoined() {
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

    /** Another host may take the old address. Peers that evicted this host meanwhile are looking for it there. */
    private void moved() {
        own.clear();
        own.add(context.self.address());
        view.tables().stream()
                .flatMap(table -> table.failed().stream().limit(MAX_GREETED_SEEDS))
                .forEach(row -> greet(row.head().issuer().address()));
        entryPoints().stream().limit(MAX_GREETED_SEEDS).forEach(this::greet);
    }

    private long reconnect() {
        toGreet.stream().filter(address -> !own.contains(address)).forEach(sender::meet);
        toGreet.clear();
        if (context.now() >= trySeedsAt) {
            trySeeds();
        }
        trySeedsAt = schedule(trySeedsAt, view.root());
        long dueAt = trySeedsAt;
        for (Table table : view.tables()) {
            List<Row> failed = table.failed();
            if (failed.isEmpty()) {
                tryFailedAt.set(table, null);
                continue;
            }
            if (context.now() >= tryFailedAt.get(table)) {
                sender.meet(context.anyOf(context.anyOf(failed).head().contacts()));
            }
            tryFailedAt.set(table, schedule(tryFailedAt.get(table), table));
            dueAt = Math.min(dueAt, tryFailedAt.get(table));
        }
        return dueAt;
    }

    /** Picks the time of the next try. One that is still ahead is kept, unless it is too far off for the table's size. */
    private long schedule(long at, Table table) {
        long now = context.now();
        long latest = now + 2 * timing.reconnectMillis(view.summary(table).members());
        long earliest = now + timing.slowRetryMillis() / 4;
        return at > now && at <= latest ? at : earliest + context.random.nextLong(latest - earliest);
    }

    private Set<Address> present() {
        return contacts().map(Contact::address).collect(Collectors.toSet());
    }

    private Stream<Contact> contacts() {
        return view.tables().stream()
                .flatMap(table -> table.others().stream())
                .flatMap(row -> row.head().contacts().stream());
    }

    /**
     * Whether a host that the tables name has lately answered there, though it advertises another address. If it were tried all the
     * time, its answers would pass for signs of life, and hide that the advertised address does not work.
     */
    private boolean isOtherAddressOfMember(Address address) {
        Peer peer = context.transport.peerAt(address);
        return peer != null
                && context.time.since(context.transport.acknowledgedAt(address)) < timing.rejoinMillis()
                && contacts().anyMatch(contact -> contact.name().equals(peer.name()));
    }

    private void trySeeds() {

        Set<Address> present = present();
        remembered.removeAll(present);
        List<Address> candidates = entryPoints().stream()
                .filter(address -> !present.contains(address) && !isOtherAddressOfMember(address))
                .toList();
        if (!candidates.isEmpty()) {
            sender.meet(context.anyOf(candidates));
        }
    }
}
