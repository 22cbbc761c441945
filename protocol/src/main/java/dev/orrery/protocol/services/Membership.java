package dev.orrery.protocol.services;

import dev.orrery.api.OrreryException;
import dev.orrery.base.Signal;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.Overlay;
import java.util.List;
import java.util.Optional;

/** Whether this host is in its cluster, and what it knows of the other hosts without asking them. */
public final class Membership {
    private final NodeContext context;
    private final Overlay overlay;
    private boolean left;

    public Membership(NodeContext context, Overlay overlay) {
        this.context = context;
        this.overlay = overlay;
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

    /** One host that all who can reach each other soon agree on, at no cost. */
    public String hub() {
        return overlay.hub().orElse(context.self.name());
    }

    /** A few other live hosts, the nearest first; in a mesh, all its neighbours. */
    public List<String> peers() {
        return overlay.peers().stream().map(Contact::name).toList();
    }

    /** Whether the cluster has other hosts, live or failed, and this one is in touch with none of them. */
    public boolean isIsolated() {
        Headcount hosts = headcount();
        return hosts.alive() + hosts.failed() != 1
                && (hosts.alive() == 0 || overlay.peers().isEmpty());
    }

    /** Tells the others that this host is going. It answers nothing from now on. */
    public void leave(Runnable done) {
        left = true;
        changes().fire();
        overlay.leave(done);
    }
}
