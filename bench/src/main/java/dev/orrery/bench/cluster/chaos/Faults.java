package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Loopback;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Crashes, pauses, loss and partitions, one after another, on nine hosts in three zones. */
final class Faults {
    private static final int HOSTS = 9;
    private static final int ZONES = 3;
    private static final int LASTING_MILLIS = 8000;

    private final CheckContext context;
    private final Loopback loopback;
    private final LoadedFleet fleet;

    private Faults(CheckContext context) throws IOException {
        this.context = context;
        this.loopback = context.loopback();
        this.fleet = new LoadedFleet(context, HOSTS, ZONES, 500);
    }

    static void run(CheckContext context) throws IOException {
        new Faults(context).runAll();
    }

    private void runAll() {
        fleet.expectNoEviction("a 2 s pause", () -> {
            int host = any(1).get(0);
            fleet.daemon(host).pause();
            Clock.sleep(2000);
            fleet.daemon(host).resume();
        });
        fleet.expectNoEviction("10% loss", () -> endure(() -> loopback.lose(10)));
        kill("kill -9 of two hosts", any(2));
        kill("kill -9 of a zone", anyZone());
        killAndRestartAtOnce(any(3));
        stop(any(2));
        partition("a host cut off", any(1));
        partition("a zone cut off", anyZone());
        partition("a partition through the zones", any(4));
        List<Integer> mute = any(2);
        recoverFrom("two hosts that cannot send", () -> loopback.block(mute, fleet.allBut(mute)));
        List<Integer> deaf = anyZone();
        recoverFrom("a zone that cannot receive", () -> loopback.block(fleet.allBut(deaf), deaf));
        recoverFrom("50% loss", () -> loopback.lose(50));
        fleet.finish();
    }

    private void kill(String what, List<Integer> victims) {
        victims.forEach(host -> fleet.daemon(host).kill());
        fleet.expect(what, fleet.allBut(victims));
        fleet.restart(victims);
        fleet.expect("  restarted", fleet.everyone);
    }

    private void killAndRestartAtOnce(List<Integer> victims) {
        victims.forEach(host -> fleet.daemon(host).kill());
        fleet.restart(victims);
        fleet.expect("kill -9 of three hosts, restarted at once", fleet.everyone);
    }

    private void stop(List<Integer> victims) {
        victims.forEach(host -> fleet.daemon(host).pause());
        fleet.expect("SIGSTOP of two hosts", fleet.allBut(victims));
        victims.forEach(host -> fleet.daemon(host).resume());
        fleet.expect("  resumed", fleet.everyone);
    }

    private void partition(String what, List<Integer> side) {
        loopback.partition(side, fleet.allBut(side));
        fleet.expect(what, fleet.allBut(side));
        fleet.expect("  on the other side", side);
        loopback.heal();
        fleet.expect("  healed", fleet.everyone);
    }

    /** For faults under which no one set of hosts is the right answer. */
    private void recoverFrom(String what, Runnable fault) {
        endure(fault);
        fleet.expect(what + ", healed", fleet.everyone);
    }

    private void endure(Runnable fault) {
        fault.run();
        Clock.sleep(LASTING_MILLIS);
        loopback.heal();
    }

    private List<Integer> any(int count) {
        List<Integer> hosts = new ArrayList<>(fleet.everyone);
        Collections.shuffle(hosts, context.random());
        return hosts.subList(0, count);
    }

    private List<Integer> anyZone() {
        int zone = context.random().nextInt(ZONES);
        return fleet.everyone.stream().filter(host -> host % ZONES == zone).toList();
    }
}
