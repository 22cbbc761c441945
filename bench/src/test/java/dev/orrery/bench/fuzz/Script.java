package dev.orrery.bench.fuzz;

import dev.orrery.api.Consistency;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.queries.Watcher;
import dev.orrery.protocol.services.Audience;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A short life of a simulated cluster, in which every kind of message is sent. It waits for no request to succeed. */
final class Script {
    static final Query STANDING = Query.compile("SELECT count(*), sum(v), max(note) FROM hosts", Limits.STANDING);

    private static final Query ONE_OFF = Query.compile("SELECT name, v FROM hosts", Limits.ONE_OFF);
    private static final Query PASSES =
            Query.compile("SELECT name FROM hosts WHERE v > (SELECT avg(v) FROM hosts)", Limits.ONE_OFF);
    private static final Query CHILDREN = Query.compile("SELECT * FROM children", Limits.ONE_OFF);

    private Script() {}

    static void play(SimulatedCluster cluster) {
        List.of("/a/1", "/a/2", "/a/3", "/b/1")
                .forEach(name -> cluster.add(name).start());
        SimulatedHost first = cluster.hosts().get(0);
        SimulatedHost second = cluster.hosts().get(1);
        SimulatedHost third = cluster.hosts().get(2);
        SimulatedHost remote = cluster.hosts().get(3);
        cluster.runFor(1000);
        second.node().install("q", STANDING, false);
        first.node().services().broadcast().respond("topic", (sender, payload) -> new byte[] {3});
        cluster.runFor(200);
        first.node().watch("q", "/", new Reader());
        remote.node().watch("q", "/a", new Reader());
        second.set("v", 1).set("note", "longer than a packet ".repeat(60));
        cluster.runFor(200);
        second.set("note", null);
        List<CompletableFuture<Reading>> asked = List.of(
                remote.set("v", 2.5).node().query(ONE_OFF, "/"),
                remote.node().query(CHILDREN, "/a"),
                remote.node().query(PASSES, "/", Consistency.SNAPSHOT));
        remote.node().members("/");
        remote.node().services().broadcast().ask(Audience.host("/a/1"), "topic", new byte[] {1}, unused -> {});
        remote.node()
                .services()
                .broadcast()
                .ask(Audience.zone("/a", "v IS NULL"), "topic", new byte[] {2}, unused -> {});
        cluster.runFor(200);
        third.crash();
        cluster.runFor(4000);
        first.node().forget("/a/3");
        first.node().install("r", STANDING, false);
        third.wipeDisk().start();
        cluster.runFor(1000);
        first.node().uninstall("r");
        second.leave();
        cluster.runFor(1000);
        asked.stream()
                .filter(reading -> reading.isDone() && !reading.isCompletedExceptionally())
                .forEach(reading -> read(reading.join()));
    }

    private static void read(Reading reading) {
        try {
            reading.answer();
        } catch (OrreryException | SqlException stated) {
            // A member may send a state that cannot be read.
        }
    }

    private static final class Reader implements Watcher {
        @Override
        public void changed(Reading reading) {
            read(reading);
        }

        @Override
        public void ended(OrreryException reason) {}
    }
}
