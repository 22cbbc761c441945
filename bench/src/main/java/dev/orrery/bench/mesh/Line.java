package dev.orrery.bench.mesh;

import static dev.orrery.bench.mesh.WatchedMesh.range;
import static dev.orrery.bench.mesh.WatchedMesh.say;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.Samples;
import java.util.List;

/** A line of agents on loopback: how fast a change spreads, what an idle link carries, and how soon a leader is replaced. */
final class Line {
    private static final int WARM_UP_CHANGES = 20;
    private static final int CHANGES = 200;
    private static final int IDLE_MILLIS = 10_000;
    private static final int KILLS = 5;
    private static final int STOPS = 2;

    private static final double CHANGE_TARGET_MILLIS = 100;
    private static final double IDLE_TARGET_BYTES = 300;
    private static final double RECOVERY_TARGET_MILLIS = 5_000;

    private Line() {}

    static boolean run(WatchedMesh mesh, int hosts) {
        Loopback loopback = new Loopback();
        for (int host = 0; host < hosts; host++) {
            List<String> before = host == 0 ? List.of() : List.of(Loopback.gossipAddress(host - 1));
            mesh.add(List.of(), Loopback.gossipAddress(host), Loopback.apiAddress(host), before);
        }
        mesh.watch();
        mesh.verify(range(0, hosts));

        Clock.sleep(2_000);
        long bytes = loopback.bytesSent();
        double idleFrom = Clock.millis();
        Clock.sleep(IDLE_MILLIS);
        double idle = (loopback.bytesSent() - bytes) * 1000.0 / (Clock.millis() - idleFrom) / (2 * (hosts - 1));
        say("An idle link, each way, with IP headers: %.0f bytes/s", idle);

        Samples cold = changes(mesh, hosts, WARM_UP_CHANGES);
        say(
                "The first %d changes seen by all: median %.1f ms, worst %.1f ms",
                WARM_UP_CHANGES, cold.percentile(50), cold.percentile(100));
        Samples warm = changes(mesh, hosts, CHANGES);
        say("The next %d: median %.1f ms, p99 %.1f ms", CHANGES, warm.percentile(50), warm.percentile(99));

        Samples recovery = new Samples();
        for (int leader = 0; leader < KILLS; leader++) {
            // Each kill falls at another point between two beacons.
            Clock.sleep(1_500 + 100.0 * leader);
            double start = Clock.millis();
            mesh.kill(leader);
            recovery.add(mesh.awaitTruth(range(leader + 1, hosts)) - start);
            mesh.verify(range(leader + 1, hosts));
        }
        say(
                "From kill -9 of the leader to exact answers under the next: median %.0f ms, worst of %d %.0f ms",
                recovery.percentile(50), KILLS, recovery.percentile(100));
        for (int leader = KILLS; leader < KILLS + STOPS; leader++) {
            Clock.sleep(1_500);
            double start = Clock.millis();
            mesh.stop(leader);
            say("The same from SIGTERM: %.0f ms", mesh.awaitTruth(range(leader + 1, hosts)) - start);
        }
        say("Answers that did not account for every host once: %d", mesh.unsoundAnswers());
        return mesh.unsoundAnswers() == 0
                && idle < IDLE_TARGET_BYTES
                && warm.percentile(99) < CHANGE_TARGET_MILLIS
                && recovery.percentile(100) < RECOVERY_TARGET_MILLIS;
    }

    /** Each is made at one end or the other, so it crosses the whole line. */
    private static Samples changes(WatchedMesh mesh, int hosts, int count) {
        Samples samples = new Samples();
        for (int i = 0; i < count; i++) {
            double start = Clock.millis();
            mesh.change(i % 2 == 0 ? hosts - 1 : 0);
            samples.add(mesh.awaitTruth(range(0, hosts)) - start);
            Clock.sleep(40);
        }
        return samples;
    }
}
