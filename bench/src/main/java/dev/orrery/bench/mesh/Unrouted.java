package dev.orrery.bench.mesh;

import static dev.orrery.bench.mesh.WatchedMesh.range;
import static dev.orrery.bench.mesh.WatchedMesh.say;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Subnamespace;
import dev.orrery.bench.cluster.rig.SystemTools;
import java.util.List;

/**
 * A ring of six hosts with a tail of two, each in a network namespace of its own. Each link is a cable with its own
 * subnet, and nothing routes between them. One more cable from each host reaches the harness, for the HTTP API.
 */
final class Unrouted {
    private static final int HOSTS = 8;

    private record Cable(int low, int high) {
        String address(int end) {
            return "10." + (low + 1) + "." + high + "." + (end == low ? 1 : 2);
        }

        String device() {
            return "cable" + low + high;
        }
    }

    private static final List<Cable> CABLES = List.of(
            new Cable(0, 1),
            new Cable(1, 2),
            new Cable(2, 3),
            new Cable(3, 4),
            new Cable(4, 5),
            new Cable(0, 5),
            new Cable(5, 6),
            new Cable(6, 7));

    private Unrouted() {}

    static boolean run(WatchedMesh mesh) {
        Subnamespace.prepare();
        range(0, HOSTS).forEach(host -> new Subnamespace(host).create());
        CABLES.forEach(Unrouted::lay);
        for (int host : range(0, HOSTS)) {
            List<String> neighbors = CABLES.stream()
                    .filter(cable -> cable.high == host)
                    .map(cable -> cable.address(cable.low))
                    .toList();
            Subnamespace network = new Subnamespace(host);
            mesh.add(network.prefix(), "0.0.0.0", network.apiIp(host) + ":7461", neighbors);
        }
        say("The routes of the last host:%n%s", ip(HOSTS - 1, "route").stripTrailing());
        mesh.watch();
        List<Integer> all = range(0, HOSTS);
        step(mesh, "A change at the end of the tail", () -> mesh.change(7), List.of(all));
        step(mesh, "A cable of the ring is cut", () -> cut(mesh, CABLES.get(5), "down"), List.of(all));
        step(mesh, "A second is cut", () -> cut(mesh, CABLES.get(2), "down"), List.of(range(0, 3), range(3, HOSTS)));
        step(mesh, "The first is mended", () -> cut(mesh, CABLES.get(5), "up"), List.of(all));
        step(mesh, "The second is mended", () -> cut(mesh, CABLES.get(2), "up"), List.of(all));
        step(
                mesh,
                "The tail's cable works one way",
                () -> deafen(CABLES.get(6)),
                List.of(range(0, 6), range(6, HOSTS)));
        step(mesh, "It works both ways", () -> nft(6, "delete table ip deaf"), List.of(all));
        step(mesh, "kill -9 of the leader", () -> mesh.kill(0), List.of(range(1, HOSTS)));
        say("Answers that did not account for every host once: %d", mesh.unsoundAnswers());
        return mesh.unsoundAnswers() == 0;
    }

    private static void step(WatchedMesh mesh, String what, Runnable event, List<List<Integer>> groups) {
        Clock.sleep(1_500);
        double start = Clock.millis();
        event.run();
        double end = groups.stream().mapToDouble(mesh::awaitTruth).max().orElseThrow();
        groups.forEach(mesh::verify);
        say("%s: exact on every host after %.0f ms", what, end - start);
    }

    /** With a change, so that a held answer does not pass for a new one. */
    private static void cut(WatchedMesh mesh, Cable cable, String state) {
        ip(cable.low, "link set " + cable.device() + " " + state);
        mesh.change(cable.high);
    }

    private static void deafen(Cable cable) {
        nft(
                cable.high,
                "table ip deaf { chain in { type filter hook input priority 0; iifname " + cable.device()
                        + " drop; }; }");
    }

    private static void lay(Cable cable) {
        ip(
                cable.low,
                "link add " + cable.device() + " type veth peer name " + cable.device() + " netns n" + cable.high);
        raise(cable.low, cable.device(), cable.address(cable.low));
        raise(cable.high, cable.device(), cable.address(cable.high));
    }

    private static void raise(int host, String device, String address) {
        ip(host, "address add " + address + "/30 dev " + device);
        ip(host, "link set " + device + " up");
    }

    private static String ip(int host, String arguments) {
        return new Subnamespace(host).ip(arguments);
    }

    private static void nft(int host, String rules) {
        SystemTools.run("ip", "netns", "exec", "n" + host, "nft", rules);
    }
}
