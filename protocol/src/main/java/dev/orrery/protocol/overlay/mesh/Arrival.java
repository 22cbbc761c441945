package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.PeerCache;
import java.util.stream.Collectors;

/**
 * A host that has yet to be in a complete tree must not take itself, or its quickest neighbours, for the whole mesh. This
 * decides how long it waits, and says what for.
 */
final class Arrival {
    /** How long it waits for all the neighbours that it names, once it has one. */
    private static final long GATHER_MILLIS = 500;

    /** How long a restarted host waits for a first neighbour, before it reports the rest of its mesh as failed. */
    private static final long LONELY_MILLIS = 3_000;

    private final NodeContext context;
    private final Neighborhood neighborhood;
    private final MemberList memberList;
    private final NameConflict nameConflict;
    private final PeerCache remembered;
    private long startedAt = Time.NEVER;

    Arrival(
            NodeContext context,
            Neighborhood neighborhood,
            MemberList memberList,
            NameConflict nameConflict,
            PeerCache remembered) {
        this.context = context;
        this.neighborhood = neighborhood;
        this.memberList = memberList;
        this.nameConflict = nameConflict;
        this.remembered = remembered;
    }

    /** The earliest time at which it may take its links to be all that it has. Its wait begins at the first call. */
    long reportAt() {
        startedAt = Math.min(startedAt, context.now());
        long since = Math.max(startedAt, nameConflict.asideUntil());
        if (isStranded()) {
            return Time.NEVER;
        }
        if (!neighborhood.links().isEmpty()) {
            return neighborhood.targets.allReached() ? Time.LONG_AGO : since + GATHER_MILLIS;
        }
        if (remembered.hosts() > 1 || !nameConflict.obstacle().isEmpty()) {
            return since + LONELY_MILLIS;
        }
        return context.config.joining() ? Time.NEVER : Time.LONG_AGO;
    }

    /** Whether it is more than a newcomer that looks to others for its mesh. */
    boolean mayFound() {
        return !context.config.joining()
                || !remembered.peers().isEmpty()
                || neighborhood.targets.areOnlyThisHost()
                || neighborhood.hasLinkThatBothEndsName();
    }

    String problem() {
        if (!nameConflict.obstacle().isEmpty()) {
            return "this agent has not joined: " + nameConflict.obstacle();
        }
        if (!memberList.hasFounder() && !isStranded()) {
            return "this agent is still joining: so are its neighbours, and one of them, or a host beyond, has reached"
                    + " none of the neighbours that it names";
        }
        if ((!neighborhood.links().isEmpty() && !isStranded()) || !context.config.joining()) {
            return "this agent is still joining: its mesh has not agreed on a leader; try again in a moment";
        }
        String reasons = neighborhood.targets.statuses().stream()
                .map(neighbor -> neighbor.problem().contains(neighbor.address())
                        ? neighbor.problem()
                        : neighbor.address() + ": " + neighbor.problem())
                .limit(4)
                .collect(Collectors.joining("; "));
        return "this agent has not joined: " + (reasons.isEmpty() ? "no --neighbor address has resolved yet" : reasons);
    }

    /** Newcomers that join through one that has itself reached nobody are no mesh, and must not answer as if they were. */
    private boolean isStranded() {
        return !memberList.hasFounder() && !neighborhood.targets.anyReached();
    }
}
