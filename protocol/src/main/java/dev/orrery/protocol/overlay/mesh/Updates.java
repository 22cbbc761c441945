package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Transport;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Brings each neighbour up to date with the catalog, the ledger and this host's statement. A link has one update under
 * way at a time, which holds all that has changed since the last. So updates arrive in order, a busy link merges changes
 * instead of queueing them, and a host is in the ledger wherever it is counted.
 */
final class Updates {
    /** A little longer than the transport keeps trying. */
    private static final long GIVE_UP_MILLIS = 5_000;

    /** Tables that differ, and do not change for this long, are not merely behind. */
    private static final long DISAGREEMENT_MILLIS = 2_000;

    /** The sending side of one link. */
    static final class Outbox {
        private final Set<String> ledgerNews = new LinkedHashSet<>();
        private final TokenBucket pace = new TokenBucket(16, 200);
        private LinkState held = LinkState.NONE;
        private long acknowledged;
        private long giveUpAt = Time.NEVER;

        /** Null until a beacon has told whether the neighbour needs the catalog and the ledger. */
        private @Nullable Catalog catalog;

        private long disagreement;
        private long disagreeingSince = Time.NEVER;
    }

    private final NodeContext context;
    private final CatalogReplica replica;
    private final Neighborhood neighborhood;
    private final MemberList memberList;
    private final StoredHosts storedHosts;
    private final TokenBucket bytes;

    Updates(
            NodeContext context,
            CatalogReplica replica,
            Neighborhood neighborhood,
            MemberList memberList,
            StoredHosts storedHosts) {
        this.storedHosts = storedHosts;
        this.context = context;
        this.replica = replica;
        this.neighborhood = neighborhood;
        this.memberList = memberList;
        long ceiling = context.config.pushBytesPerSecond();
        // A mesh has no gossip to leave the spreading to.
        double perSecond = ceiling > 0 ? (double) ceiling : (double) NodeConfig.DEFAULT_PUSH_BYTES_PER_SECOND;
        this.bytes = new TokenBucket(perSecond, perSecond);
    }

    /** Queues a ledger entry for every neighbour but the one that it came from. */
    void spread(String name, @Nullable Link source) {
        for (Link link : neighborhood.links()) {
            if (!link.equals(source)) {
                link.outbox.ledgerNews.add(name);
            }
        }
    }

    /** Whether every neighbour has acknowledged all of the ledger. */
    boolean ledgerIsOut() {
        return neighborhood.links().stream()
                .allMatch(link -> link.outbox.ledgerNews.isEmpty() && link.outbox.giveUpAt == Time.NEVER);
    }

    Beacon.Audit audit(@Nullable Link link) {
        return link == null
                ? new Beacon.Audit(0, LinkState.NONE.hash(), commonHash())
                : new Beacon.Audit(link.outbox.acknowledged, link.outbox.held.hash(), commonHash());
    }

    /** Returns false if this host does not hold the statement that the neighbour believes it does. */
    boolean check(Link link, Beacon.Audit audit) {
        Outbox outbox = link.outbox;
        boolean agreed = audit.common() == commonHash();
        long disagreement = Hashes.of(audit.common(), commonHash());
        if (outbox.catalog == null) {
            outbox.catalog = agreed ? replica.catalog() : Catalog.EMPTY;
            outbox.ledgerNews.addAll(agreed ? List.of() : memberList.names());
        } else if (agreed || disagreement != outbox.disagreement) {
            outbox.disagreement = disagreement;
            outbox.disagreeingSince = agreed ? Time.NEVER : context.now();
        } else if (context.time.since(outbox.disagreeingSince) >= DISAGREEMENT_MILLIS) {
            outbox.disagreeingSince = context.now();
            outbox.ledgerNews.addAll(memberList.names());
            replica.reconcile(link.address());
        }
        return audit.updates() == link.updatesHeard
                ? audit.statement() == link.heard.hash()
                : audit.updates() < link.updatesHeard;
    }

    void receive(Peer from, ByteReader in) {
        Link link = neighborhood.link(from, in.varint(), in.varint());
        if (link == null) {
            return;
        }
        if (in.varint() != link.updatesHeard) {
            neighborhood.restart(link);
            return;
        }
        replica.learn(Catalog.News.read(in));
        for (int left = in.count(); left > 0; left--) {
            memberList.learn(in, link, storedHosts.isOlderThanAnyFailure());
        }
        if (link.updatesHeard == 0) {
            storedHosts.restore(in.varint());
        }
        link.heard = link.heard.readChanges(in);
        link.updatesHeard++;
    }

    long poll() {
        long now = context.now();
        long due = Time.NEVER;
        for (Link link : neighborhood.links()) {
            Outbox outbox = link.outbox;
            if (now >= outbox.giveUpAt && context.transport.sendingTo(link.address())) {
                outbox.giveUpAt = now + GIVE_UP_MILLIS;
            } else if (now >= outbox.giveUpAt) {
                neighborhood.restart(link);
            } else if (outbox.giveUpAt == Time.NEVER && hasNews(link)) {
                long sendAt = Math.max(outbox.pace.solventAt(now), bytes.solventAt(now));
                if (sendAt <= now) {
                    send(link);
                } else {
                    due = Math.min(due, sendAt);
                }
            }
            due = Math.min(due, outbox.giveUpAt);
        }
        return due;
    }

    private boolean hasNews(Link link) {
        Outbox outbox = link.outbox;
        if (outbox.catalog == null) {
            return false;
        }
        if (!link.said.sameAs(outbox.held)) {
            return true;
        }
        // From here on the two share their names, and compare at once.
        outbox.held = link.said;
        return outbox.catalog.hash() != replica.catalog().hash() || !outbox.ledgerNews.isEmpty();
    }

    private void send(Link link) {
        Outbox outbox = link.outbox;
        LinkState statement = link.said;
        ByteWriter out = context.message(MessageType.UPDATE)
                .varint(link.adjacency.generation)
                .varint(link.adjacency.theirGeneration)
                .varint(outbox.acknowledged);
        replica.catalog().since(Objects.requireNonNull(outbox.catalog)).write(out);
        memberList.write(outbox.ledgerNews, out);
        if (outbox.acknowledged == 0) {
            out.varint(storedHosts.unbrokenMillis());
        }
        statement.writeChanges(outbox.held, out);
        outbox.catalog = replica.catalog();
        outbox.ledgerNews.clear();
        outbox.giveUpAt = context.now() + GIVE_UP_MILLIS;
        outbox.pace.spend(1, context.now());
        bytes.spend(out.size(), context.now());
        if (out.size() > Transport.MAX_MESSAGE_BYTES) {
            context.log.warn("update", "the standing queries and their states are too large to send; uninstall some");
            return;
        }
        context.transport.deliver(link.address(), out.toByteArray(), () -> {
            outbox.held = statement;
            outbox.acknowledged++;
            outbox.giveUpAt = Time.NEVER;
        });
    }

    private int commonHash() {
        return (int) Hashes.of(replica.catalog().hash(), memberList.hash());
    }
}
