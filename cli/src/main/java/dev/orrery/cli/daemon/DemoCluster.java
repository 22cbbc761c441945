package dev.orrery.cli.daemon;

import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.cli.hosts.HostEntry;
import dev.orrery.cli.hosts.SampleFleet;
import dev.orrery.protocol.Answer;
import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** The demo's agents. They have no disk and no peers elsewhere, so they simply end with the process. */
final class DemoCluster {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int BATCH = 25;
    private static final int VOTERS = 3;
    private static final long POLL_MILLIS = 20;

    private final List<Agent> agents = new ArrayList<>();
    private final List<Value> loads = new ArrayList<>();
    private final Random random = new Random();
    private final @Nullable DemoMesh mesh;

    /** @param mesh null for a cluster of zones */
    DemoCluster(@Nullable DemoMesh mesh) {
        this.mesh = mesh;
    }

    /** Starts the hosts, and waits until an answer covers them all. False if asked to stop first. */
    boolean start(List<HostEntry> hosts, StopSignal stop) {
        String key = Agent.newKey();
        String[] voters = hosts.stream().limit(VOTERS).map(HostEntry::name).toArray(String[]::new);
        for (HostEntry host : hosts) {
            add(host, key, voters);
            // Hundreds that join at once on one machine starve each other, and are taken for failed.
            if (agents.size() % BATCH == 0 && !awaitWhole(stop)) {
                return false;
            }
        }
        return awaitWhole(stop);
    }

    Agent first() {
        return agents.get(0);
    }

    private void add(HostEntry host, String key, String[] voters) {
        AgentBuilder builder =
                Agent.builder().name(host.name()).key(key).voters(voters).voterWithoutDisk();
        host.attributes().forEach(builder::set);
        if (mesh != null) {
            mesh.wire(builder, agents);
        } else if (!agents.isEmpty()) {
            builder.join(first().address());
        }
        try {
            agents.add(builder.start());
        } catch (OrreryException e) {
            throw new OrreryException(e.kind(), host.name() + ": " + e.getMessage());
        }
        loads.add(host.attributes().getOrDefault("load", Value.NULL));
    }

    private boolean awaitWhole(StopSignal stop) {
        long start = System.nanoTime();
        int expected = mesh == null ? agents.size() : Math.min(agents.size(), mesh.reachable());
        do {
            Answer answer = first().query("SELECT count(*) FROM hosts");
            if (answer.hosts() == expected && answer.missing().isEmpty() && answer.failed() == 0) {
                return !stop.await(0);
            }
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new OrreryException(
                        UNAVAILABLE,
                        "only " + answer.hosts() + " of " + expected + " agents found each other: try fewer");
            }
        } while (!stop.await(POLL_MILLIS));
        return false;
    }

    /** Moves the hosts' loads a little. The first host's attributes are the user's to set, so they are left alone. */
    void drift() {
        for (int i = 1; i < agents.size(); i++) {
            if (loads.get(i).toJava() instanceof Number load) {
                loads.set(i, SampleFleet.drift(load.doubleValue(), random));
                agents.get(i).set("load", loads.get(i));
            }
        }
    }
}
