package dev.orrery.bench.coordination;

import dev.orrery.bench.cluster.SerfCluster;
import dev.orrery.bench.cluster.SerfRpc;
import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.Topology;
import java.nio.file.Path;
import java.util.Map;

/** Serf's user events, sent and streamed over its RPC, and not coalesced, which is the quickest way that it has. */
final class SerfEvents {
    private static final int WARM_UP = 3;

    /** Lets the last event's gossip die down, and is no multiple of Serf's interval. */
    private static final double PAUSE_MILLIS = 470;

    private SerfEvents() {}

    static void run(Path directory, int agents, int samples) {
        SerfCluster cluster = new SerfCluster(directory, agents, new Topology.OnLoopback(1));
        PropagationTimer sightings = new PropagationTimer(agents);
        for (int i = 0; i < agents; i++) {
            int host = i;
            Background.detach(() -> listen(host, sightings));
        }
        cluster.daemon(0).awaitReady(() -> cluster.ask(0).orElseThrow() == agents);
        Clock.sleep(10_000);
        for (int i = -WARM_UP; i < samples; i++) {
            String name = "m" + i;
            try (SerfRpc rpc = new SerfRpc(Loopback.address(Math.floorMod(i * 7, agents)))) {
                sightings.time(
                        name, i >= 0, () -> rpc.call("event", Map.of("Name", name, "Payload", OrreryTrials.SMALL)));
            }
            Clock.sleep(PAUSE_MILLIS);
        }
        sightings.print("Serf's user event, to all");
    }

    private static void listen(int host, PropagationTimer sightings) {
        try (SerfRpc rpc = new SerfRpc(Loopback.address(host))) {
            rpc.call("stream", Map.of("Type", "user"));
            while (true) {
                rpc.header();
                sightings.saw(host, SerfRpc.field(rpc.read(), "Name").toString());
            }
        }
    }
}
