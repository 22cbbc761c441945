package dev.orrery.cli.demo;

import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.Network;
import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.cli.hosts.HostEntry;
import dev.orrery.cli.hosts.SampleFleet;
import dev.orrery.daemon.StopSignal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The demo's agents. They have no disk and no peers elsewhere, so they simply end with the process. */
final class DemoCluster {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int BATCH = 25;
    private static final int REPORT_EVERY = 4 * BATCH;
    private static final int VOTERS = 3;
    private static final long POLL_MILLIS = 20;

    /**
     * Limits how many loads change per tick. A standing query sends each change to every agent, so a larger cluster
     * changes fewer.
     */
    private static final int DELIVERIES_PER_DRIFT = 2500;

    private final List<HostEntry> hosts;
    private final String key = Agent.newKey();
    private final Network network = Network.onLoopback();
    private final BitSet crashed = new BitSet();
    private final List<Agent> agents = new ArrayList<>();
    private final List<Value> loads = new ArrayList<>();
    private final Random random = new Random();
    private final @Nullable DemoMesh mesh;
    private int drifted;

    /** @param mesh null for a cluster of zones */
    DemoCluster(List<HostEntry> hosts, @Nullable DemoMesh mesh) {
        this.hosts = hosts;
        this.mesh = mesh;
    }

    /** Starts the hosts, and waits until an answer covers them all. False if asked to stop first. */
    boolean start(StopSignal stop, Consumer<String> progress) {
        for (HostEntry host : hosts) {
            agents.add(launch(agents.size(), "127.0.0.1:0"));
            loads.add(host.attributes().getOrDefault("load", Value.NULL));
            // Start in batches. Hundreds of agents joining at once on one machine starve each other of CPU, and are
            // declared failed.
            if (agents.size() % BATCH == 0 && !awaitWhole(stop)) {
                return false;
            }
            if (agents.size() % REPORT_EVERY == 0) {
                progress.accept(agents.size() + " of " + hosts.size() + " are up");
            }
        }
        return awaitWhole(stop);
    }

    Agent first() {
        return agents.get(0);
    }

    boolean isMesh() {
        return mesh != null;
    }

    /** In starting order. */
    List<String> names() {
        return hosts.stream().map(HostEntry::name).toList();
    }

    synchronized void crash(String name) {
        int index = indexOf(name);
        network.crash(agents.get(index));
        crashed.set(index);
    }

    /** Restarts a host at its old address, where its neighbours expect it. */
    synchronized void restart(String name) {
        int index = indexOf(name);
        agents.set(index, launch(index, agents.get(index).address()));
        crashed.clear(index);
    }

    /** Cuts these hosts off from the others. An empty list heals the partition. */
    synchronized void partition(List<String> far) {
        network.partition(far.stream().map(name -> agents.get(indexOf(name))).toList());
    }

    private int indexOf(String name) {
        int index = names().indexOf(name);
        if (index < 0) {
            throw new OrreryException(NOT_FOUND, "the demo has no host named " + name);
        }
        return index;
    }

    private Agent launch(int index, String address) {
        HostEntry host = hosts.get(index);
        AgentBuilder builder = Agent.builder()
                .name(host.name())
                .bind(address)
                .network(network)
                .key(key)
                .voters(hosts.stream().limit(VOTERS).map(HostEntry::name).toArray(String[]::new))
                .voterWithoutDisk();
        host.attributes().forEach(builder::set);
        if (mesh != null) {
            mesh.wire(builder, agents.subList(0, index));
        } else if (index > 0) {
            builder.join(first().address());
        }
        try {
            return builder.start();
        } catch (OrreryException e) {
            throw new OrreryException(e.kind(), host.name() + ": " + e.getMessage());
        }
    }

    private boolean awaitWhole(StopSignal stop) {
        long start = System.nanoTime();
        int expected = mesh == null ? agents.size() : Math.min(agents.size(), mesh.reachable());
        do {
            // A query would slow the hosts that are joining, so wait until the local tables count them all.
            long found = first().stats().hosts();
            if (found == expected && allAnswer(expected)) {
                return !stop.await(0);
            }
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new OrreryException(
                        UNAVAILABLE,
                        "this machine cannot keep " + expected + " agents in touch (the first sees " + found
                                + "): try fewer, or simulate them with `orrery sim`");
            }
        } while (!stop.await(POLL_MILLIS));
        return false;
    }

    private boolean allAnswer(int expected) {
        Answer answer = first().query("SELECT count(*) FROM hosts");
        return answer.hosts() == expected && answer.coverage().isComplete();
    }

    /** Moves the hosts' loads a little. The first host's attributes are the user's to set, so they are left alone. */
    synchronized void drift() {
        int others = agents.size() - 1;
        for (int moved = 0; moved < Math.min(others, DELIVERIES_PER_DRIFT / agents.size()); moved++) {
            int i = 1 + drifted;
            drifted = (drifted + 1) % others;
            if (!crashed.get(i) && loads.get(i).toJava() instanceof Number load) {
                loads.set(i, SampleFleet.drift(load.doubleValue(), random));
                agents.get(i).set("load", loads.get(i));
            }
        }
    }
}
