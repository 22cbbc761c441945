package dev.orrery.protocol.services;

import dev.orrery.api.OrreryException;
import dev.orrery.base.Hashes;
import dev.orrery.base.Signal;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.transport.Address;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whether this host is in its cluster, and what it knows of the other hosts without asking them. */
public final class Membership {
    private final NodeContext context;
    private final Overlay overlay;
    private long joinedAt = Time.NEVER;
    private boolean left;

    public Membership(NodeContext context, Overlay overlay) {
        this.context = context;
        this.overlay = overlay;
        overlay.changes().listen(() -> joinedAt = overlay.joined() ? Math.min(joinedAt, context.now()) : Time.NEVER);
    }

    /** Whether this host joined less than so long ago, and so may have missed what was said before. */
    boolean joinedWithin(long millis) {
        return joinedAt != Time.NEVER && context.time.since(joinedAt) < millis;
    }

    public String self() {
        return context.self.name();
    }

    /** A random number that tells this run of the host from its others, which may have had another disk. */
    public long run() {
        return context.instance;
    }

    /** Runs the action at the start of each turn before which the hosts, the hub or the {@link Notices} may have changed. */
    public void onChange(Runnable action) {
        context.scheduler
                .task(TurnStep.OBSERVE, () -> {
                    action.run();
                    return Time.NEVER;
                })
                .wokenBy(changes());
    }

    /** Fires when anything here may have changed. */
    public Signal changes() {
        return overlay.changes();
    }

    public boolean joined() {
        return !left && overlay.joined();
    }

    public boolean hasLeft() {
        return left;
    }

    /** Why the host does not answer. */
    public Optional<String> problem() {
        if (joined()) {
            return Optional.empty();
        }
        return Optional.of(left ? "this agent has left the cluster" : overlay.problem());
    }

    /** For a host that does not answer. */
    public OrreryException unavailable() {
        return new OrreryException(OrreryException.Kind.UNAVAILABLE, problem().orElseThrow());
    }

    public void requireJoined() {
        if (!joined()) {
            throw unavailable();
        }
    }

    /** By this host's tables; none until it has joined. */
    public Headcount headcount() {
        return joined() ? overlay.headcount() : new Headcount(0, 0);
    }

    public long countAlive() {
        return headcount().alive();
    }

    public long countFailed() {
        return headcount().failed();
    }

    /** Changes when the live or the failed hosts may be others than before. */
    public long version() {
        Headcount hosts = headcount();
        return Hashes.of(overlay.countEpoch(), Hashes.of(hosts.alive(), hosts.failed()));
    }

    /** Whether this host can send straight to any other. If not, it reaches only its {@link #peers}, which relay. */
    public boolean reachesAllDirectly() {
        return overlay.reachesAllDirectly();
    }

    /** One host that all who can reach each other soon agree on, at no cost. */
    public String hub() {
        return overlay.hub().orElse(context.self.name());
    }

    /** A few other live hosts, the nearest first; in a mesh, all its neighbours. */
    public List<String> peers() {
        return overlay.peers().stream().map(Contact::name).toList();
    }

    /** By the round trip to the farthest of those, or in a mesh to the farthest host. */
    public ServiceTiming timing() {
        return ServiceTiming.toPeers(context, overlay);
    }

    /** Whether the cluster has other hosts, live or failed, and this one is in touch with none of them. */
    public boolean isIsolated() {
        Headcount hosts = headcount();
        return hosts.alive() + hosts.failed() != 1
                && (hosts.alive() == 0 || overlay.peers().isEmpty());
    }

    @Nullable
    Address addressOfPeer(String name) {
        for (Contact peer : overlay.peers()) {
            if (peer.name().equals(name)) {
                return peer.address();
            }
        }
        return null;
    }

    /** Tells the others that this host is going. It answers nothing from now on. */
    public void leave(Runnable done) {
        left = true;
        changes().fire();
        overlay.leave(done);
    }
}
