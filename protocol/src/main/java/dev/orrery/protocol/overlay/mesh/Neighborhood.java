package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.MeshConfig;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which links work both ways. A host knocks at each address that it names; the two then trade beacons, and the
 * link is up at each end once a beacon echoes that end's generation. An end that starts afresh takes a new generation, so
 * both always drop what they had told each other together.
 */
final class Neighborhood {
    private static final long RETURN_MILLIS = 1_000;

    /** Hears what becomes of links. */
    interface Listener {
        /** It has come up, closed or changed its length. */
        void linkChanged(Link link);

        /** Takes a beacon's audit and export. Returns false if the link must start afresh. */
        boolean heard(Link link, Beacon.Audit audit, byte[] export);

        Beacon.Audit audit(@Nullable Link link);
    }

    final Targets targets;

    private final NodeContext context;
    private final MeshConfig config;
    private final Listener listener;
    private final Map<AgentId, Adjacency> adjacencies = new LinkedHashMap<>(4);
    private final Map<String, Link> linksByName = new HashMap<>(4);
    private List<Link> links = List.of();
    private byte[] export = {};
    private long generations;

    Neighborhood(NodeContext context, MeshConfig config, Listener listener) {
        this.context = context;
        this.config = config;
        this.listener = listener;
        this.targets = new Targets(context, adjacencies);
        // A neighbour's echo of an earlier run must not pass for one of this run.
        this.generations = context.random.nextInt(1 << 20);
    }

    /** The links that are up, by name. */
    List<Link> links() {
        return links;
    }

    @Nullable
    Link link(Peer peer) {
        Adjacency adjacency = adjacencies.get(AgentId.of(peer));
        return adjacency == null ? null : adjacency.link;
    }

    @Nullable
    Link link(String name) {
        return linksByName.get(name);
    }

    /** The link that an update with these generations belongs to. Like a beacon, the update proves that it works. */
    @Nullable
    Link link(Peer peer, long theirGeneration, long echo) {
        Adjacency adjacency = adjacencies.get(AgentId.of(peer));
        if (adjacency == null || adjacency.theirGeneration != theirGeneration || adjacency.generation != echo) {
            return null;
        }
        adjacency.heardAt = context.now();
        return open(adjacency);
    }

    /** Until when some link that was started afresh is expected back. */
    long awaitedUntil() {
        return adjacencies.values().stream()
                .filter(adjacency -> adjacency.link == null)
                .mapToLong(adjacency -> adjacency.awaitedUntil)
                .reduce(Time.LONG_AGO, Math::max);
    }

    /** Only one that has carried an update counts, since the first brings whatever ledger the other end has. */
    boolean hasLinkThatBothEndsName() {
        return links.stream()
                .anyMatch(link ->
                        link.updatesHeard > 0 && link.adjacency.namesThisHost && targets.include(link.adjacency));
    }

    void name(Map<Address, Double> costs) {
        targets.replace(costs);
        for (Adjacency adjacency : List.copyOf(adjacencies.values())) {
            targets.recognize(adjacency.peer);
            adjacency.hurry();
            review(adjacency);
        }
    }

    /** Sets what beacons carry for the election. */
    void export(byte[] bytes, boolean urgent) {
        export = bytes;
        adjacencies.values().forEach(urgent ? Adjacency::passNewsOn : Adjacency::passBeatOn);
    }

    void receiveKnock(Peer from) {
        Adjacency adjacency = meet(from);
        if (adjacency != null) {
            adjacency.namesThisHost |= adjacency.link == null;
            adjacency.hurry();
        }
    }

    void receiveBeacon(Peer from, Beacon beacon) {
        Adjacency adjacency = meet(from);
        if (adjacency == null || !adjacency.isNews(beacon)) {
            return;
        }
        if (beacon.generation() != adjacency.theirGeneration && adjacency.link != null) {
            restart(adjacency.link);
        }
        adjacency.peer = from;
        byte[] theirs = adjacency.hear(beacon);
        if (review(adjacency) && beacon.echo() == adjacency.generation) {
            Link link = open(adjacency);
            if (!listener.heard(link, beacon.audit(), theirs)) {
                restart(link);
            }
        }
    }

    void receiveGoodbye(Peer from, long generation) {
        Adjacency adjacency = adjacencies.get(AgentId.of(from));
        if (adjacency != null && generation >= adjacency.theirGeneration) {
            drop(adjacency, "it has closed the link");
        }
    }

    /** Has both ends forget what they have told each other, and begin again. */
    void restart(Link link) {
        Adjacency adjacency = link.adjacency;
        adjacency.generation = ++generations;
        adjacency.awaitedUntil = context.now() + RETURN_MILLIS + 2L * adjacency.roundTripMillis();
        adjacency.hurry();
        close(adjacency);
    }

    /** After this host has itself been still, its neighbours' silence says nothing about them. */
    void forgive() {
        adjacencies.values().forEach(Adjacency::forgive);
    }

    void closeAll() {
        List.copyOf(adjacencies.values()).forEach(adjacency -> part(adjacency, "this agent has closed the link"));
    }

    /** Drops the neighbours that have been silent for too long. */
    void expire() {
        for (Adjacency adjacency : List.copyOf(adjacencies.values())) {
            if (context.now() >= adjacency.lostAt()) {
                part(adjacency, "it has stopped answering");
            }
        }
    }

    /** Sends the beacons and knocks that are due. */
    long poll() {
        long now = context.now();
        long due = Time.NEVER;
        for (Adjacency adjacency : adjacencies.values()) {
            if (now >= adjacency.sendAt()) {
                adjacency.send(
                        targets.include(adjacency), targets.cost(adjacency), listener.audit(adjacency.link), export);
            }
            due = Math.min(due, Math.min(adjacency.sendAt(), adjacency.lostAt()));
        }
        return Math.min(due, targets.poll());
    }

    private @Nullable Adjacency meet(Peer peer) {
        if (!adjacencies.containsKey(AgentId.of(peer)) && adjacencies.size() >= Mesh.MAX_NEIGHBORS) {
            context.log.warn("neighbors", "this agent has its limit of " + Mesh.MAX_NEIGHBORS + " neighbours");
            return null;
        }
        targets.recognize(peer);
        return adjacencies.computeIfAbsent(AgentId.of(peer), unused -> new Adjacency(context, peer, ++generations));
    }

    /** Follows a change in what either end says of the link. Returns whether either still wants it. */
    private boolean review(Adjacency adjacency) {
        if (!targets.include(adjacency) && !adjacency.namesThisHost) {
            part(adjacency, "neither end names the other");
            return false;
        }
        Link link = adjacency.link;
        if (link != null && length(link) != link.length) {
            link.length = length(link);
            listener.linkChanged(link);
        }
        return true;
    }

    /** A measured length moves only when the round trip has moved by half, or jitter would keep rebuilding the tree. */
    private double length(Link link) {
        double cost = Math.max(link.adjacency.theirCost, targets.cost(link.adjacency));
        if (cost != Mesh.NO_COST) {
            return cost;
        }
        if (config.linkLength() == MeshConfig.LinkLength.HOP) {
            return 1;
        }
        double measured = Math.max(1, link.adjacency.roundTripMillis());
        boolean near = Math.max(measured, link.length) <= 1.5 * Math.min(measured, link.length) + 2;
        return near ? link.length : measured;
    }

    private Link open(Adjacency adjacency) {
        if (adjacency.link != null) {
            return adjacency.link;
        }
        for (Adjacency other : List.copyOf(adjacencies.values())) {
            if (!other.equals(adjacency) && other.peer.address().equals(adjacency.peer.address())) {
                drop(other, "another agent has taken its address");
            }
        }
        targets.recognize(adjacency.peer);
        Link link = new Link(adjacency);
        link.length = length(link);
        adjacency.link = link;
        adjacency.hurry();
        relist(link);
        return link;
    }

    private void part(Adjacency adjacency, String why) {
        context.transport.send(
                adjacency.peer.address(),
                context.message(MessageType.GOODBYE)
                        .varint(adjacency.generation)
                        .toByteArray());
        drop(adjacency, why);
    }

    private void drop(Adjacency adjacency, String why) {
        targets.lost(adjacency, why);
        if (adjacency.link != null) {
            context.log.info("link", "the link to " + adjacency.peer.name() + " is down: " + why);
        }
        adjacencies.remove(adjacency.agent);
        close(adjacency);
    }

    private void close(Adjacency adjacency) {
        Link link = adjacency.link;
        if (link != null) {
            adjacency.link = null;
            link.closed = true;
            relist(link);
        }
    }

    private void relist(Link changed) {
        links = Stream.concat(links.stream(), Stream.of(changed))
                .filter(link -> !link.closed)
                .sorted(Comparator.comparing(Link::name))
                .toList();
        linksByName.clear();
        links.forEach(link -> linksByName.putIfAbsent(link.name(), link));
        listener.linkChanged(changed);
    }
}
