package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.MeshConfig;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Signal;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.AgentId;
import dev.orrery.protocol.transport.Peer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which links work both ways, and drops those that fall silent.
 *
 * <p>A host sends a link request to each address that it names, and the two then exchange beacons. Each end numbers the
 * link with a generation, and takes the link to be up once the other end echoes that number. To restart a link, an end
 * takes a new generation, which makes both ends forget what they had told each other.
 */
final class Neighborhood {
    final NamedNeighbors named;

    /** Fires when a link opens, closes or changes its length, and when the named neighbours change. */
    final Signal changes = new Signal();

    private final NodeContext context;
    private final MeshTiming timing;
    private final MeshConfig config;
    private final Function<@Nullable Link, Beacon.Checksums> checksums;
    private final Task timeouts;
    private final Task beacons;
    private final Map<AgentId, Adjacency> adjacencies = new LinkedHashMap<>(4);
    private final Map<String, Link> linksByName = new HashMap<>(4);
    /** Neighbours that named this host and fell silent. If it has moved, they cannot know where to look for it. */
    private final ExpiringMap<String, Peer> silent = ExpiringMap.leastRecentlyUsed(Mesh.MAX_NEIGHBORS);

    private List<Link> links = List.of();
    private Consumer<Link> linkListener = link -> changes.fire();
    private byte[] export = {};
    private long generations;
    private long withdrawnUntil = Time.LONG_AGO;

    Neighborhood(
            NodeContext context,
            MeshTiming timing,
            MeshConfig config,
            Function<@Nullable Link, Beacon.Checksums> checksums) {
        this.context = context;
        this.timing = timing;
        this.config = config;
        this.checksums = checksums;
        this.timeouts = task(TurnStep.DETECT_FAILURES, this::dropSilent);
        // This task is made before that of Updates, and so runs first. A neighbour then knows its route to the leader
        // by the time that it is offered a place in the tree.
        this.beacons = task(TurnStep.PUSH, this::sendBeacons);
        this.named = new NamedNeighbors(context, timing, adjacencies, work -> task(TurnStep.GOSSIP, work));
        // An echo of an earlier run's generation must not pass for one of this run's.
        this.generations = context.random.nextInt(1 << 20);
        context.moved.listen(this::moved);
        context.scheduler.onStall(lateMillis -> {
            if (lateMillis > timing.stallMillis()) {
                adjacencies.values().forEach(Adjacency::excuseSilence);
            }
        });
    }

    /** Adds a task that is put off for as long as this host has {@linkplain #withdrawUntil withdrawn}. */
    Task task(TurnStep step, LongSupplier work) {
        return context.scheduler.task(step, () -> isWithdrawn() ? withdrawnUntil : work.getAsLong());
    }

    /** Closes every link, and takes no part in the mesh until then. */
    void withdrawUntil(long millis) {
        withdrawnUntil = millis;
        List.copyOf(adjacencies.values()).forEach(adjacency -> sayGoodbye(adjacency, "this agent has closed the link"));
        changes.fire();
    }

    long withdrawnUntil() {
        return withdrawnUntil;
    }

    boolean isWithdrawn() {
        return context.now() < withdrawnUntil;
    }

    /** Tells the listener of each link that opens, closes or changes its length. */
    void onLinkChange(Consumer<Link> listener) {
        linkListener = linkListener.andThen(listener);
    }

    /** The links that are up, in the order of their names. */
    List<Link> links() {
        return links;
    }

    @Nullable
    Link link(Peer peer) {
        Adjacency adjacency = adjacencies.get(AgentId.of(peer));
        return adjacency == null ? null : adjacency.link();
    }

    @Nullable
    Link link(String name) {
        return linksByName.get(name);
    }

    /** The link that an update with these generations belongs to. Like a beacon, an update can open it. */
    @Nullable
    Link linkOfUpdate(Peer peer, long theirGeneration, long echo) {
        Adjacency adjacency = adjacencies.get(AgentId.of(peer));
        return adjacency != null && adjacency.acceptUpdate(theirGeneration, echo) ? open(adjacency) : null;
    }

    /** Until when some link that was restarted is expected back. */
    long awaitedUntil() {
        return adjacencies.values().stream().mapToLong(Adjacency::awaitedUntil).reduce(Time.LONG_AGO, Math::max);
    }

    void name(Map<Address, Double> costs) {
        named.replace(costs);
        for (Adjacency adjacency : List.copyOf(adjacencies.values())) {
            named.recognize(adjacency.peer());
            adjacency.sendNow();
            review(adjacency);
        }
        changes.fire();
    }

    /** Sets what beacons carry for the election. News is sent at once, and a mere pulse at the usual pace. */
    void export(byte[] bytes, boolean isNews) {
        export = bytes;
        adjacencies.values().forEach(isNews ? Adjacency::sendNews : Adjacency::sendPulse);
    }

    void receiveLinkRequest(Peer from) {
        Adjacency adjacency = findOrAdd(from);
        if (adjacency != null) {
            adjacency.receiveLinkRequest();
        }
    }

    /** @param onLink is given the link and the sender's export, if the beacon shows that the link is up */
    void receiveBeacon(Peer from, Beacon beacon, BiConsumer<Link, byte[]> onLink) {
        Adjacency adjacency = findOrAdd(from);
        if (adjacency == null || !adjacency.isNew(beacon)) {
            return;
        }
        Link link = adjacency.link();
        if (link != null && beacon.generation() != adjacency.theirGeneration()) {
            restart(link);
        }
        byte[] theirs = adjacency.receive(from, beacon);
        timeouts.wakeAt(adjacency.timeoutAt());
        if (review(adjacency) && beacon.echo() == adjacency.generation()) {
            onLink.accept(open(adjacency), theirs);
        }
    }

    void receiveGoodbye(Peer from, long generation) {
        Adjacency adjacency = adjacencies.get(AgentId.of(from));
        if (adjacency != null && generation >= adjacency.theirGeneration()) {
            drop(adjacency, "it has closed the link");
        }
    }

    /** Has both ends forget what they have told each other, and open a new link. */
    void restart(Link link) {
        link.adjacency.restart(++generations);
        close(link.adjacency);
    }

    private void moved() {
        silent.values().forEach(this::findOrAdd);
        adjacencies.values().forEach(Adjacency::sendNews);
        changes.fire();
    }

    private long dropSilent() {
        long dueAt = Time.NEVER;
        for (Adjacency adjacency : List.copyOf(adjacencies.values())) {
            if (context.now() >= adjacency.timeoutAt()) {
                if (adjacency.namesThisHost()) {
                    silent.put(adjacency.peer().name(), adjacency.peer());
                }
                sayGoodbye(adjacency, "it has stopped answering");
            } else {
                dueAt = Math.min(dueAt, adjacency.timeoutAt());
            }
        }
        return dueAt;
    }

    private long sendBeacons() {
        long dueAt = Time.NEVER;
        for (Adjacency adjacency : adjacencies.values()) {
            if (context.now() >= adjacency.sendAt()) {
                adjacency.send(
                        named.includes(adjacency), named.cost(adjacency), checksums.apply(adjacency.link()), export);
            }
            dueAt = Math.min(dueAt, adjacency.sendAt());
        }
        return dueAt;
    }

    private @Nullable Adjacency findOrAdd(Peer peer) {
        if (!adjacencies.containsKey(AgentId.of(peer)) && adjacencies.size() >= Mesh.MAX_NEIGHBORS) {
            context.log.warn("neighbors", "this agent has its limit of " + Mesh.MAX_NEIGHBORS + " neighbours");
            return null;
        }
        named.recognize(peer);
        return adjacencies.computeIfAbsent(AgentId.of(peer), unused -> {
            timeouts.wake();
            return new Adjacency(context, timing, beacons, peer, ++generations);
        });
    }

    /** Follows a change in what either end says of the link. Returns whether either still wants it. */
    private boolean review(Adjacency adjacency) {
        if (!named.includes(adjacency) && !adjacency.namesThisHost()) {
            sayGoodbye(adjacency, "neither end names the other");
            return false;
        }
        Link link = adjacency.link();
        if (link != null && updateLength(link)) {
            linkListener.accept(link);
        }
        if (link != null && link.updateRoundTrip(context.transport.minRoundTripMillis(link.address()))) {
            changes.fire();
        }
        return true;
    }

    private boolean updateLength(Link link) {
        return link.updateLength(
                Math.max(link.adjacency.theirCost(), named.cost(link.adjacency)),
                config.linkLength(),
                context.transport.minRoundTripMillis(link.address()));
    }

    private Link open(Adjacency adjacency) {
        Link link = adjacency.link();
        if (link != null) {
            return link;
        }
        for (Adjacency other : List.copyOf(adjacencies.values())) {
            if (!other.equals(adjacency)
                    && other.peer().address().equals(adjacency.peer().address())) {
                drop(other, "another agent has taken its address");
            }
        }
        named.recognize(adjacency.peer());
        silent.remove(adjacency.peer().name());
        link = adjacency.openLink();
        updateLength(link);
        link.updateRoundTrip(context.transport.minRoundTripMillis(link.address()));
        reindex(link);
        return link;
    }

    private void sayGoodbye(Adjacency adjacency, String why) {
        ByteWriter goodbye = context.message(MessageType.GOODBYE).varint(adjacency.generation());
        context.transport.send(adjacency.peer().address(), goodbye.toByteArray());
        drop(adjacency, why);
    }

    private void drop(Adjacency adjacency, String why) {
        named.lost(adjacency, why);
        if (adjacency.link() != null) {
            context.log.info("link", "the link to " + adjacency.peer().name() + " is down: " + why);
        }
        adjacencies.remove(adjacency.agent);
        close(adjacency);
    }

    private void close(Adjacency adjacency) {
        Link link = adjacency.link();
        if (link != null) {
            adjacency.closeLink();
            reindex(link);
        }
    }

    private void reindex(Link changed) {
        links = Stream.concat(links.stream(), Stream.of(changed))
                .filter(link -> !link.isClosed())
                .sorted(Comparator.comparing(Link::name))
                .toList();
        linksByName.clear();
        links.forEach(link -> linksByName.putIfAbsent(link.name(), link));
        linkListener.accept(changed);
    }
}
