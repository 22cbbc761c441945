package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.PeerCache;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Decides when a host may report to a tree, which says that it has no links but those that are up. Too early a report
 * would pass off a starting host, or its quickest neighbours, as the whole mesh.
 */
final class JoinGate {
    private final NodeContext context;
    private final MeshTiming timing;
    private final Neighborhood neighborhood;
    private final MemberList members;
    private final NameConflict nameConflict;
    private final PeerCache remembered;
    private long startedAt = Time.NEVER;
    private long reconnectedAt = Time.LONG_AGO;

    JoinGate(
            NodeContext context,
            MeshTiming timing,
            Neighborhood neighborhood,
            MemberList members,
            NameConflict nameConflict,
            PeerCache remembered) {
        this.context = context;
        this.timing = timing;
        this.neighborhood = neighborhood;
        this.members = members;
        this.nameConflict = nameConflict;
        this.remembered = remembered;
        context.scheduler.onStall(lateMillis -> {
            if (lateMillis > timing.longStallMillis()) {
                reconnectedAt = context.now() + timing.towardAll(context).reconnectMillis();
            }
        });
    }

    /** The earliest time at which this host may report. A new host's wait begins at the first call. */
    long reportAt(boolean joined) {
        if (joined || neighborhood.named.areOnlyThisHost()) {
            return reconnectedAt;
        }
        startedAt = Math.min(startedAt, context.now());
        long since = Math.max(startedAt, neighborhood.withdrawnUntil());
        if (isStranded()) {
            return Time.NEVER;
        }
        if (!neighborhood.links().isEmpty()) {
            return neighborhood.named.allReached()
                    ? Time.LONG_AGO
                    : since + timing.towardAll(context).allNeighborsMillis();
        }
        if (remembered.hosts() > 1 || !nameConflict.problem().isEmpty()) {
            return since + timing.towardAll(context).firstNeighborMillis();
        }
        return context.config.joining() ? Time.NEVER : Time.LONG_AGO;
    }

    /**
     * Whether this host may found a mesh, unlike a newcomer that looks to others for one.
     *
     * @param hasUpdate whether a link has carried an update; the first brings the other end's member list
     */
    boolean mayFound(Predicate<Link> hasUpdate) {
        return !context.config.joining()
                || !remembered.peers().isEmpty()
                || neighborhood.named.areOnlyThisHost()
                || neighborhood.links().stream()
                        .filter(hasUpdate)
                        .map(link -> link.adjacency)
                        .anyMatch(other -> other.namesThisHost() && neighborhood.named.includes(other));
    }

    String problem() {
        if (!nameConflict.problem().isEmpty()) {
            return "this agent has not joined: " + nameConflict.problem();
        }
        if (!members.hasFounder() && !isStranded()) {
            return "this agent is still joining: so are its neighbours, and one of them, or a host beyond, has reached"
                    + " none of the neighbours that it names";
        }
        if ((!neighborhood.links().isEmpty() && !isStranded()) || !context.config.joining()) {
            return "this agent is still joining: its mesh has not agreed on a leader; try again in a moment";
        }
        String reasons = neighborhood.named.statuses().stream()
                .map(neighbor -> neighbor.problem().contains(neighbor.address())
                        ? neighbor.problem()
                        : neighbor.address() + ": " + neighbor.problem())
                .limit(4)
                .collect(Collectors.joining("; "));
        return "this agent has not joined: " + (reasons.isEmpty() ? "no --neighbor address has resolved yet" : reasons);
    }

    /** Whether this host has found no mesh, and has reached none of the neighbours that it names. */
    private boolean isStranded() {
        return !members.hasFounder() && !neighborhood.named.anyReached();
    }
}
