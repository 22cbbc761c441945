package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.OrreryFleet.Host;
import dev.orrery.bench.cluster.rig.SystemTools;
import java.io.IOException;
import java.time.Duration;

/** An agent says when a NAT or its own {@code --advertise} keeps peers out, and {@code doctor} finds a filter on size. */
final class BlockedPaths {
    private static final String JOIN = "--join=" + RoutedHosts.SEED;
    private static final Duration STEADY = Duration.ofSeconds(10);

    private final RoutedHosts hosts;
    private final Findings findings;

    private BlockedPaths(CheckContext context) throws IOException {
        hosts = new RoutedHosts(context);
        findings = context.findings();
    }

    static void run(CheckContext context) throws IOException {
        BlockedPaths check = new BlockedPaths(context);
        check.hosts.connect(RoutedHosts.SUBJECT, 20);
        SystemTools.run("nft", """
                table ip path {
                  chain filter { type filter hook forward priority 0; }
                  chain source { type nat hook postrouting priority 100; }
                }
                """);
        Host wrong = check.hosts.start(RoutedHosts.SUBJECT, "--bind=eth0", "--advertise=10.77.2.50", JOIN);
        check.expectUnreachable("a wrong --advertise", wrong);
        check.hosts.stop(wrong);

        Host host = check.putBehindNat();
        check.dropLargePackets(host, "iifname lan2", "to it");
        check.dropLargePackets(host, "oifname lan2", "from it");
    }

    private Host putBehindNat() {
        SystemTools.run("nft", """
                add rule ip path source ip saddr 10.77.2.0/24 masquerade
                add rule ip path filter oifname lan2 ct direction original drop
                """);
        Host host = hosts.start(RoutedHosts.SUBJECT, "--bind=eth0:7470", JOIN);
        expectUnreachable("a NAT with no forwarded port", host);
        SystemTools.run("nft", "flush table ip path");
        hosts.expect("ready once packets pass", () -> host.api().isFullyReady());
        return host;
    }

    private void expectUnreachable(String fault, Host host) {
        host.awaitReady();
        hosts.expect(fault + " fails /readyz", () -> !host.api().isFullyReady());
        boolean changed = Clock.await(
                STEADY,
                100,
                () -> host.api().isFullyReady()
                        || !hosts.seed.api().isFullyReady()
                        || !hosts.peer.api().isFullyReady());
        findings.require(!changed, "%s: /readyz flapped, or failed on another host", fault);
        String report = RoutedHosts.diagnose(host);
        findings.require(report.contains("cannot reach it at"), "%s: doctor says %s", fault, report);
        findings.require(
                host.daemon().log().stream().anyMatch(line -> line.contains("cannot reach it at")),
                "%s: the log is silent",
                fault);
    }

    private void dropLargePackets(Host host, String match, String direction) {
        SystemTools.run("nft", "add rule ip path filter " + match + " meta length > 1000 drop");
        String report = RoutedHosts.diagnose(host);
        boolean found = report.contains("path to /n1") && report.contains("1,200 bytes " + direction + " are lost");
        findings.require(found, "a filter on %s: doctor says %s", match, report);
        findings.note("a filter on size at %s: %s", match, found ? "found" : "missed");
        SystemTools.run("nft", "flush table ip path");
    }
}
