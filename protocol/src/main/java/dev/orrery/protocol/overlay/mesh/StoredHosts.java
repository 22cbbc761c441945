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
import org.jspecify.annotations.Nullable;

/**
 * Carries the member list across a restart, so that a mesh whose hosts have all restarted can still name its failed
 * hosts. What was stored is ignored if the mesh has run for longer than it takes to forget a host.
 */
final class StoredHosts {
    private final NodeContext context;
    private final MemberList members;
    private List<KnownHost> stored;
    private long runningSince = Time.NEVER;
    private @Nullable List<KnownHost> toStore;

    StoredHosts(NodeContext context, MemberList members, PeerCache remembered) {
        this.context = context;
        this.members = members;
        // A host that was renamed must not count its old name as failed.
        boolean renamed = !remembered.name().equals(context.self.name());
        this.stored = remembered.meshHosts().stream()
                .filter(host -> !renamed || !host.name().equals(remembered.name()))
                .toList();
        members.changes.listen(() -> toStore = null);
    }

    /** For how long the member list has been in memory without a break, here or at the hosts that passed it on. */
    long meshAgeMillis() {
        return Math.max(0, context.time.since(runningSince));
    }

    /** Whether every host that failed before then has been forgotten. */
    boolean isOlderThanAnyFailure() {
        return meshAgeMillis() >= context.config.forgetAfterMillis();
    }

    /** Adds the stored hosts to the member list. Call it after a neighbour's list has come, or if none will. */
    void restore(long neighborMeshAgeMillis) {
        long millis = Math.min(Math.max(0, neighborMeshAgeMillis), NodeConfig.MAX_FORGET_AFTER_MILLIS);
        runningSince = Math.min(runningSince, context.now() - millis);
        for (KnownHost host : stored) {
            if (!isOlderThanAnyFailure() && isNews(host)) {
                Contact contact = new Contact(host.name(), host.address());
                members.put(MemberList.Entry.secondHand(contact, host.version(), host.status()));
            }
        }
        stored = List.of();
    }

    List<KnownHost> toStore() {
        if (toStore == null) {
            List<KnownHost> hosts = members.entries()
                    .map(it -> new KnownHost(it.host().name(), it.host().address(), it.version(), it.status()))
                    .toList();
            toStore = context.environment.intern(Hashes.of(members.hash(), hosts.hashCode()), hosts);
        }
        return toStore;
    }

    private boolean isNews(KnownHost host) {
        MemberList.Entry held = members.entry(host.name());
        int order = held == null ? 1 : SerialNumbers.compare(host.version(), held.version());
        return order > 0 || (order == 0 && !host.status().isMember());
    }
}
