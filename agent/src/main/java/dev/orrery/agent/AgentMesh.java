package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.join.SeedResolver;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.storage.Storage;
import dev.orrery.api.NeighborStatus;
import dev.orrery.api.OrreryException;
import dev.orrery.fields.MeshProgram;
import dev.orrery.protocol.overlay.mesh.Mesh;
import java.util.List;
import java.util.function.Consumer;

/** What an agent can do only in a mesh. Any thread may call any method. */
public final class AgentMesh {
    private final EventLoop loop;
    private final SeedResolver seeds;
    private final Storage storage;
    private final WorkerPool workers;
    private final AgentLog log;

    AgentMesh(EventLoop loop, SeedResolver seeds, Storage storage, WorkerPool workers, AgentLog log) {
        this.loop = loop;
        this.seeds = seeds;
        this.storage = storage;
        this.workers = workers;
        this.log = log;
    }

    /** The leader of the hosts that this one can reach. During an election it is still the previous leader. */
    public String leader() {
        loop.awaitFirstJoin();
        return loop.read(node -> node.mesh()
                .leader()
                .orElseThrow(
                        () -> new OrreryException(UNAVAILABLE, node.problem().orElseThrow())));
    }

    /** The neighbours that this host names, and those that name it. */
    public List<NeighborStatus> neighbors() {
        return loop.read(node -> node.mesh().neighbors());
    }

    /** Names a neighbour. With a data directory, that outlives a restart. */
    public void addNeighbor(String address) {
        add(SeedResolver.parse(address), Mesh.NO_COST);
    }

    /** The same, with the link's length. If both ends give one, the greater counts. */
    public void addNeighbor(String address, double cost) {
        add(SeedResolver.parse(address), checkedCost(cost));
    }

    /**
     * Stops naming a neighbour. The link stays if the other end names this host. One that {@link AgentBuilder#neighbor}
     * named is back at the next start.
     */
    public void removeNeighbor(String address) {
        HostPort neighbor = SeedResolver.parse(address);
        synchronized (seeds.editing) {
            if (!seeds.given().contains(neighbor)) {
                throw new OrreryException(
                        NOT_FOUND,
                        "this agent does not name " + neighbor + " as a neighbour; it names "
                                + (seeds.given().isEmpty() ? "none" : seeds.given()));
            }
            loop.requireRunning();
            storage.storeNeighbors(stored -> stored.remove(neighbor));
            seeds.remove(neighbor);
        }
    }

    /** Runs a {@code fields} program with every neighbour that runs it too, until it or the agent is closed. */
    public <R> RunningProgram<R> run(MeshProgram<R> program) {
        return run(program, result -> {});
    }

    /** The listener gets the first result and each that differs; if it is slow, it skips to the latest. */
    public <R> RunningProgram<R> run(MeshProgram<R> program, Consumer<? super R> listener) {
        return new RunningProgram<>(loop, workers, log, program, listener);
    }

    static double checkedCost(double cost) {
        if (!(cost >= Mesh.MIN_COST && cost <= Mesh.MAX_COST)) {
            throw new OrreryException(BAD_INPUT, "a link's cost must be from 0.001 to 1000000, but is " + cost);
        }
        return cost;
    }

    private void add(HostPort neighbor, double cost) {
        synchronized (seeds.editing) {
            if (!seeds.given().contains(neighbor) && seeds.given().size() >= Mesh.MAX_NEIGHBORS) {
                throw new OrreryException(
                        BAD_INPUT, "this agent names its limit of " + Mesh.MAX_NEIGHBORS + " neighbours");
            }
            loop.requireRunning();
            storage.storeNeighbors(stored -> stored.put(neighbor, cost));
            seeds.add(neighbor, cost);
        }
    }
}
