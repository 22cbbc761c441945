package dev.orrery.bench.cluster.chaos;

import dev.orrery.agent.Agent;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.bench.cluster.rig.Subnamespace;
import dev.orrery.bench.cluster.rig.SystemTools;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;

/**
 * Three machines, each a namespace whose {@code eth0} is on the network 10.77.N.0/24. The harness is the router between
 * them, at 10.77.N.1 on its interface {@code lanN}. The first two run the agents /n0 and /n1, and the third is the subject.
 */
final class RoutedHosts {
    static final int SUBJECT = 2;
    static final String SEED = "10.77.0.20";

    private static final Duration LIMIT = Duration.ofSeconds(40);

    final Subnamespace machine = new Subnamespace(SUBJECT);
    final OrreryFleet.Host seed;
    final OrreryFleet.Host peer;

    private final Path directory;
    private final Findings findings;
    private final Path key;
    private int started;

    RoutedHosts(CheckContext context) throws IOException {
        directory = context.directory();
        findings = context.findings();
        key = Files.writeString(directory.resolve("cluster.key"), Agent.newKey());
        SystemTools.script("chmod 600 " + key + "; echo 1 >/proc/sys/net/ipv4/ip_forward");
        Subnamespace.prepare();
        for (int number = 0; number <= SUBJECT; number++) {
            new Subnamespace(number).create();
            SystemTools.script("""
                    ip link add lanN type veth peer name eth0 netns nN
                    ip address add 10.77.N.1/24 dev lanN
                    ip link set lanN up
                    ip -n nN link set eth0 up
                    """.replace("N", Integer.toString(number)));
        }
        connect(0, 20);
        connect(1, 20);
        seed = start(0, "--bind=eth0", "--voters=/n0");
        peer = start(1, "--bind=eth0", "--voters=/n0", "--join=" + SEED);
        seed.awaitReady();
        peer.awaitReady();
    }

    /** Gives a machine's eth0 one address, in place of any others, as DHCP would. */
    void connect(int number, int lastOctet) {
        SystemTools.script("""
                ip -n nN -4 address flush dev eth0
                ip -n nN address add 10.77.N.LAST/24 dev eth0
                ip -n nN route add default via 10.77.N.1
                """.replace("N", Integer.toString(number)).replace("LAST", Integer.toString(lastOctet)));
    }

    /** Starts an agent with a new name, and returns once it serves its API. */
    OrreryFleet.Host start(int number, String... options) {
        int host = started++;
        Subnamespace namespace = new Subnamespace(number);
        String api = namespace.apiIp(host) + ":" + Loopback.API_PORT;
        Path data = OrreryFleet.dataDirectory(directory, host);
        List<String> command = new ArrayList<>(namespace.prefix());
        command.addAll(List.of(launcher(), "agent", "--name=/n" + host, "--http=" + api));
        command.addAll(List.of("--key-file=" + key, "--data-dir=" + data));
        command.addAll(List.of(options));
        Daemon daemon = new Daemon(host, directory.resolve("n" + host + ".log"), command);
        daemon.awaitReady(() -> Files.exists(data.resolve("api.addr")));
        return new OrreryFleet.Host("/n" + host, daemon, new OrreryApi(api, data));
    }

    void stop(OrreryFleet.Host host) {
        host.daemon().terminate();
        Clock.await(LIMIT, 50, () -> !host.daemon().isAlive());
    }

    /** What {@code orrery doctor} says of these settings, on the first machine. Throws that if it finds a problem. */
    String diagnoseSettings(String... options) {
        List<String> command = new ArrayList<>(new Subnamespace(0).prefix());
        command.addAll(List.of(launcher(), "doctor", "--key-file=" + key, "--data-dir=" + directory.resolve("none")));
        command.addAll(List.of(options));
        return SystemTools.run(command.toArray(String[]::new));
    }

    static String diagnose(OrreryFleet.Host host) {
        return String.valueOf(host.api().post("/v1/doctor", Map.of()));
    }

    /** Waits for the condition, and notes how long that took. A request that fails counts as a no. */
    void expect(String what, BooleanSupplier condition) {
        double start = Clock.millis();
        boolean holds = Clock.await(LIMIT, 50, () -> {
            try {
                return condition.getAsBoolean();
            } catch (OrreryApi.Refusal | UncheckedIOException notYet) {
                return false;
            }
        });
        findings.require(holds, "%s: not within %d s", what, LIMIT.toSeconds());
        if (holds) {
            findings.note("%s: after %.1f s", what, (Clock.millis() - start) / 1000);
        }
    }

    private static String launcher() {
        return Objects.requireNonNull(System.getenv("ORRERY"), "ORRERY must name the launcher");
    }
}
