package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.NeighborStatus;
import dev.orrery.fields.MeshProgram;
import dev.orrery.protocol.transport.Address;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** What a node can do only in a mesh. Like the node, it is for one thread, and acts at the next poll. */
public interface Mesh {
    int MAX_NEIGHBORS = 1_000;

    /** The cost of a link that is as long as {@link MeshConfig#linkLength} says. */
    double NO_COST = 0;

    double MIN_COST = 0.001;
    double MAX_COST = 1_000_000;

    /** The root of the last complete tree that this host was in; empty until it has been in one. */
    Optional<String> leader();

    /** Replaces the addresses that this host names as neighbours. Each has its link's cost, or {@link #NO_COST}. */
    void name(Map<Address, Double> neighbors);

    /** The neighbours that this host names, and those that name it. */
    List<NeighborStatus> neighbors();

    /** Starts a program. The listener hears its first result and each that differs, and must return at once. */
    <R> ProgramRun run(MeshProgram<R> program, Consumer<R> listener);
}
