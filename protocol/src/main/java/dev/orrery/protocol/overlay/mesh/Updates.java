package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.Signal;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.HeldStates;
import dev.orrery.protocol.overlay.StateAllowance;
import dev.orrery.protocol.transport.AckDelay;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Priority;
import dev.orrery.protocol.transport.Transfer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Brings each neighbour up to date with the catalog, the member list and this host's {@link LinkState}. A link has one
 * update in flight at a time, which holds all that has changed since the last. So updates arrive in order, a busy link
 * merges changes instead of queueing them, and a host is in the member list wherever it is counted.
 */
final class Updates {
    /** The updates of one link, in both directions. */
    private static final class Exchange {
        LinkState received = LinkState.NONE;
        long receivedCount;

        /** What the neighbour should come to hold. */
        LinkState offered = LinkState.NONE;

        LinkState acknowledged = LinkState.NONE;
        long acknowledgedCount;

        /** What the neighbour has been sent; null until a beacon has shown whether it needs the tables. */
        @Nullable
        Catalog catalog;

        final Set<String> unsentMembers = new LinkedHashSet<>();
        final TokenBucket pace = new TokenBucket(16, 200);

        /** The update in flight. One that has failed stays here until the link is restarted. */
        @Nullable
        Transfer sending;

        long sentAt;

        /** Since when its news has been on its way, which is earlier if it was stuck before it came here. */
        long newsAt;

        long restartAt = Time.NEVER;

        /** Since when the neighbour has said that news is stuck on its way here, on this link or one beyond. */
        long lagSince = Time.NEVER;

        /** A hash of both ends' tables, while they differ. */
        long mismatch;

        long mismatchSince = Time.NEVER;
    }

    /** Fires when an update has come. */
    final Signal arrivals = new Signal();

    /** Fires when a neighbour has acknowledged an update. */
    final Signal acknowledgements = new Signal();

    private final NodeContext context;
    private final MeshTiming timing;
    private final CatalogReplica replica;
    private final Neighborhood neighborhood;
    private final MemberList members;
    private final StoredHosts storedHosts;
    private final TokenBucket bytes;
    private final Task sending;

    /** A closed link stays here until the next sending, so that those who hear of its closing can still read it. */
    private final Map<Link, Exchange> exchanges = new HashMap<>(4);

    /** News that was stuck on a link is still missing when that closes. Hosts beyond this one learn that only from the next tree. */
    private long closedLagSince = Time.NEVER;

    private long closedLagUntil = Time.LONG_AGO;

    Updates(
            NodeContext context,
            MeshTiming timing,
            CatalogReplica replica,
            Neighborhood neighborhood,
            MemberList members,
            StoredHosts storedHosts) {
        this.context = context;
        this.timing = timing;
        this.replica = replica;
        this.neighborhood = neighborhood;
        this.members = members;
        this.storedHosts = storedHosts;
        long limit = context.config.pushBytesPerSecond();
        // Zones can turn pushing off and rely on gossip. A mesh has no gossip.
        double perSecond = limit > 0 ? (double) limit : (double) NodeConfig.DEFAULT_PUSH_BYTES_PER_SECOND;
        this.bytes = new TokenBucket(perSecond, perSecond);
        this.sending = context.scheduler
                .task(TurnStep.PUSH, this::sendDue)
                .wokenBy(replica.changes(), members.changes, neighborhood.changes, acknowledgements);
        neighborhood.changes.listen(this::keepLagOfClosedLinks);
        members.onEntry((name, source) -> neighborhood.links().stream()
                .filter(link -> !link.equals(source))
                .forEach(link -> exchange(link).unsentMembers.add(name)));
    }

    /** What the neighbour last said. */
    LinkState received(Link link) {
        return exchange(link).received;
    }

    /** Drops the states that this host has no room for. A restart of the link brings them back, unless the neighbour
     * dropped them to fit a message and would again.
     */
    void keep(Link link, HeldStates held, boolean tookBack) {
        Exchange exchange = exchange(link);
        exchange.received = exchange.received.kept(held);
        Cells cells = exchange.received.cells();
        if (held.lacks(cells) && (tookBack || StateAllowance.covers(cells))) {
            neighborhood.restart(link);
        }
    }

    boolean hasReceived(Link link) {
        return exchange(link).receivedCount > 0;
    }

    /** Changes what the neighbour is to be told. */
    void offer(Link link, UnaryOperator<LinkState> change) {
        Exchange exchange = exchange(link);
        exchange.offered = change.apply(exchange.offered);
        sending.wake();
    }

    /** Whether every neighbour has acknowledged the whole member list. */
    boolean areMembersDelivered() {
        return neighborhood.links().stream()
                .map(this::exchange)
                .allMatch(exchange -> exchange.unsentMembers.isEmpty() && exchange.sending == null);
    }

    /** The neighbours whose update is stuck, each with for how long. */
    Map<Address, Long> stuck() {
        Map<Address, Long> stuck = new HashMap<>();
        exchanges.forEach((link, exchange) -> {
            if (!link.isClosed() && isStuck(exchange)) {
                stuck.put(link.address(), context.time.since(exchange.sentAt));
            }
        });
        return stuck;
    }

    /** {@link Time#NEVER} if no news is known to be stuck on its way here over that link. */
    long lagSince(Link link) {
        return exchange(link).lagSince;
    }

    /** @param lagSince the same for the news that this host would pass on over the link */
    Beacon.Checksums checksums(@Nullable Link link, long lagSince) {
        Exchange exchange = link == null ? new Exchange() : exchange(link);

        long since = Math.min(lagSince, context.now() < closedLagUntil ? closedLagSince : Time.NEVER);
        long lagMillis =
                Math.max(0, context.time.since(Math.min(since, isStuck(exchange) ? exchange.newsAt : Time.NEVER)));
        return new Beacon.Checksums(exchange.acknowledgedCount, exchange.acknowledged.hash(), tablesHash(), (int)
                Math.min(lagMillis, Integer.MAX_VALUE));
    }

    /** Compares a beacon's checksums with what this host holds, and starts to repair any difference. */
    void check(Link link, Beacon.Checksums theirs) {
        Exchange exchange = exchange(link);
        exchange.lagSince = theirs.lagMillis() == 0 ? Time.NEVER : context.now() - theirs.lagMillis();
        boolean agreed = theirs.tables() == tablesHash();
        long mismatch = Hashes.of(theirs.tables(), tablesHash());
        if (exchange.catalog == null) {
            exchange.catalog = agreed ? replica.catalog() : Catalog.EMPTY;
            exchange.unsentMembers.addAll(agreed ? List.of() : members.names());
            sending.wake();
        } else if (agreed || mismatch != exchange.mismatch) {
            exchange.mismatch = mismatch;
            exchange.mismatchSince = agreed ? Time.NEVER : context.now();
        } else if (context.time.since(exchange.mismatchSince)
                >= link.adjacency.linkTiming().mismatchMillis()) {
            exchange.mismatchSince = context.now();
            exchange.unsentMembers.addAll(members.names());
            sending.wake();
            replica.reconcile(link.address());
        }
        if (theirs.updates() > exchange.receivedCount
                || (theirs.updates() == exchange.receivedCount && theirs.linkState() != exchange.received.hash())) {
            neighborhood.restart(link);
        }
    }

    void receive(Peer from, ByteReader in) {
        Link link = neighborhood.linkOfUpdate(from, in.varint(), in.varint());
        if (link == null) {
            return;
        }
        Exchange exchange = exchange(link);
        if (in.varint() != exchange.receivedCount) {
            neighborhood.restart(link);
            return;
        }
        replica.learn(Catalog.News.read(in));
        for (int left = in.count(); left > 0; left--) {
            members.read(in, link, storedHosts.isOlderThanAnyFailure());
        }
        if (exchange.receivedCount == 0) {
            storedHosts.restore(in.varint());
        }
        exchange.received = exchange.received.readChanges(in);
        exchange.receivedCount++;
        arrivals.fire();
    }

    private void keepLagOfClosedLinks() {
        exchanges.forEach((link, exchange) -> {
            if (link.isClosed() && exchange.lagSince != Time.NEVER) {
                closedLagSince =
                        Math.min(exchange.lagSince, context.now() < closedLagUntil ? closedLagSince : Time.NEVER);
                closedLagUntil = context.now() + context.config.failureTimeoutMillis();
            }
        });
    }

    private long sendDue() {
        exchanges.forEach((link, exchange) -> {
            if (link.isClosed() && exchange.sending != null) {
                exchange.sending.cancel();
            }
        });
        exchanges.keySet().removeIf(Link::isClosed);
        long now = context.now();
        long dueAt = Time.NEVER;
        for (Link link : neighborhood.links()) {
            Exchange exchange = exchange(link);
            if (now >= exchange.restartAt) {
                neighborhood.restart(link);
            } else if (exchange.sending == null && hasNews(exchange)) {
                long sendAt = Math.max(exchange.pace.solventAt(now), bytes.solventAt(now));
                if (sendAt <= now) {
                    send(link, exchange);
                } else {
                    dueAt = Math.min(dueAt, sendAt);
                }
            }
            dueAt = Math.min(dueAt, exchange.restartAt);
        }
        return dueAt;
    }

    private boolean hasNews(Exchange exchange) {
        if (exchange.catalog == null) {
            return false;
        }
        if (!exchange.offered.sameAs(exchange.acknowledged)) {
            return true;
        }
        // The two now share one set of names, which makes the next comparison quick.
        exchange.acknowledged = exchange.offered;
        return exchange.catalog.hash() != replica.catalog().hash() || !exchange.unsentMembers.isEmpty();
    }

    private void send(Link link, Exchange exchange) {
        LinkState state = exchange.offered.toward(link.address(), context);
        ByteWriter out = context.message(MessageType.UPDATE)
                .varint(link.adjacency.generation())
                .varint(link.adjacency.theirGeneration())
                .varint(exchange.acknowledgedCount);
        replica.catalog().since(Objects.requireNonNull(exchange.catalog)).write(out);
        members.write(exchange.unsentMembers, out);
        if (exchange.acknowledgedCount == 0) {
            out.varint(storedHosts.meshAgeMillis());
        }
        state.writeChanges(exchange.acknowledged, out);
        exchange.catalog = replica.catalog();
        exchange.unsentMembers.clear();
        exchange.sentAt = context.now();
        exchange.newsAt = exchanges.values().stream()
                .filter(other -> !other.equals(exchange))
                .mapToLong(other -> other.lagSince)
                .reduce(context.now(), Math::min);
        exchange.pace.spend(1, context.now());
        bytes.spend(out.size(), context.now());
        exchange.sending = context.transport
                .deliver(link.address(), out.toByteArray(), Priority.STATE)
                .ackDelay(AckDelay.NONE)
                .onFailed(failure -> failed(link, exchange, failure))
                .onReceived(() -> {
                    exchange.acknowledged = state;
                    exchange.acknowledgedCount++;
                    exchange.sending = null;
                    acknowledgements.fire();
                });
    }

    /** The restart waits a little, since an update that is refused would be refused again. */
    private void failed(Link link, Exchange exchange, Transfer.Failure failure) {
        if (failure != Transfer.Failure.TIMED_OUT) {
            context.log.warn(
                    "update",
                    "the standing queries and their states are too large to send to " + link.name()
                            + "; uninstall some");
        } else if (context.time.since(link.adjacency.heardAt()) < timing.suspectMillis()) {
            context.log.warn(
                    "stuck",
                    link.name() + " answers, but an update has not reached it, so answers are old:"
                            + " the link is too narrow for it, or drops large packets (`orrery doctor` tells)");
        }
        exchange.restartAt = exchange.sentAt + timing.updateTimeoutMillis();
        sending.wakeAt(exchange.restartAt);
    }

    private boolean isStuck(Exchange exchange) {
        return exchange.sending != null
                && context.time.since(exchange.sentAt)
                        >= timing.towardAll(context).suspectMillis();
    }

    private Exchange exchange(Link link) {
        return exchanges.computeIfAbsent(link, unused -> new Exchange());
    }

    private int tablesHash() {
        return (int) Hashes.of(replica.catalog().hash(), members.hash());
    }
}
