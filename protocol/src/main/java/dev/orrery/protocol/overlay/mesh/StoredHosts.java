package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.Hashes;
import dev.orrery.base.SerialNumbers;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.KnownHost;
import dev.orrery.protocol.overlay.PeerCache;
import java.util.List;

/**
 * Carries the ledger across a restart, so that a mesh whose hosts have all restarted still knows by name whom it lacks.
 * A mesh that has run for longer than it takes to forget a host knows better than any disk, and is told nothing.
 */
final class StoredHosts {
    private final NodeContext context;
    private final MemberList memberList;
    private List<KnownHost> stored;
    private long unbrokenSince = Time.NEVER;
    private long listedRevision = -1;
    private List<KnownHost> listed = List.of();

    StoredHosts(NodeContext context, MemberList memberList, PeerCache remembered) {
        this.context = context;
        this.memberList = memberList;
        // A host that has another name now does not miss its earlier self.
        boolean renamed = !remembered.name().equals(context.self.name());
        this.stored = remembered.meshHosts().stream()
                .filter(host -> !renamed || !host.name().equals(remembered.name()))
                .toList();
    }

    /** For how long the ledger has been kept without a break, here or by the hosts that handed it on. */
    long unbrokenMillis() {
        return Math.max(0, context.time.since(unbrokenSince));
    }

    /** Whether every host that failed before this ledger began has been forgotten. */
    boolean isOlderThanAnyFailure() {
        return unbrokenMillis() >= context.config.forgetAfterMillis();
    }

    /** Adds what was stored to the ledger, once that holds a neighbour's, or no neighbour has come. */
    void restore(long neighborUnbrokenMillis) {
        long millis = Math.min(Math.max(0, neighborUnbrokenMillis), NodeConfig.MAX_FORGET_AFTER_MILLIS);
        unbrokenSince = Math.min(unbrokenSince, context.now() - millis);
        if (!isOlderThanAnyFailure()) {
            stored.stream().filter(this::isNews).map(StoredHosts::entry).forEach(memberList::enter);
        }
        stored = List.of();
    }

    List<KnownHost> toStore() {
        if (memberList.revision() != listedRevision) {
            listedRevision = memberList.revision();
            List<KnownHost> hosts = memberList.entries().map(StoredHosts::known).toList();
            listed = context.environment.intern(Hashes.of(memberList.hash(), hosts.hashCode()), hosts);
        }
        return listed;
    }

    private boolean isNews(KnownHost host) {
        MemberList.Entry held = memberList.entry(host.name());
        int order = held == null ? 1 : SerialNumbers.compare(host.version(), held.version());
        return order > 0 || (order == 0 && host.status() != KnownHost.Status.MEMBER);
    }

    private static KnownHost known(MemberList.Entry entry) {
        KnownHost.Status status = switch (entry.status()) {
            case PRESENT, FAILED -> KnownHost.Status.MEMBER;
            case LEFT -> KnownHost.Status.LEFT;
            case GONE -> KnownHost.Status.FORGOTTEN;
        };
        return new KnownHost(entry.host().name(), entry.host().address(), entry.version(), status);
    }

    private static MemberList.Entry entry(KnownHost host) {
        MemberList.Status status = switch (host.status()) {
            case MEMBER -> MemberList.Status.FAILED;
            case LEFT -> MemberList.Status.LEFT;
            case FORGOTTEN -> MemberList.Status.GONE;
        };
        return new MemberList.Entry(
                new Contact(host.name(), host.address()), host.version(), status, 0, 0, false, false, new byte[0]);
    }
}
