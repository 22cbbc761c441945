package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.OrreryFleet.Host;
import dev.orrery.bench.cluster.rig.SystemTools;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** An agent that starts before its network, gets a new address or has several advertises one that peers can use. */
final class ChangingAddresses {
    private static final int DNS_PORT = 7453;
    private static final String SECOND_ADDRESS = "10.77.2.99";

    /** A query for the A records of {@code x.query.orrery}. */
    private static final byte[] DNS_QUERY = HexFormat.of()
            .parseHex("000100000001000000000000" + "0178" + "057175657279" + "066f727265727900" + "00010001");

    private final RoutedHosts hosts;
    private final Findings findings;

    private ChangingAddresses(CheckContext context) throws IOException {
        hosts = new RoutedHosts(context);
        findings = context.findings();
    }

    static void run(CheckContext context) throws IOException {
        ChangingAddresses check = new ChangingAddresses(context);
        check.hosts.seed.api().install("addresses", "SELECT name, sys_address FROM hosts");
        check.hosts.stop(check.follow("eth0"));
        Host wildcard = check.follow("0.0.0.0");
        check.askSecondAddress();
        check.hosts.stop(wildcard);
        if (Files.exists(Path.of("/proc/net/if_inet6"))) {
            check.passOverTemporaryAddress();
        }
    }

    private Host follow(String bind) {
        hosts.machine.ip("-4 address flush dev eth0");
        Host host = hosts.start(
                RoutedHosts.SUBJECT,
                "--bind=" + bind,
                "--join=" + RoutedHosts.SEED,
                "--voters=/n0",
                "--dns=0.0.0.0",
                "--dns-query=x");
        findings.require(!host.api().isReady(), "--bind %s: it is ready with no network", bind);
        hosts.connect(RoutedHosts.SUBJECT, 20);
        hosts.expect("--bind " + bind + ", the network comes up", () -> isKnownAt(host, "10.77.2.20"));

        String lock = "/v1/locks/job" + host.name().substring(1);
        Object lease = Objects.requireNonNull(host.api().post(lock, Map.of()).get("lease"));
        hosts.connect(RoutedHosts.SUBJECT, 21);
        hosts.expect("--bind " + bind + ", the address changes", () -> isKnownAt(host, "10.77.2.21"));
        host.api().post(lock + "/renew", Map.of("lease", lease));
        Clock.sleepUntil(Clock.millis() + 4_000);
        for (Host other : List.of(hosts.seed, hosts.peer, host)) {
            findings.require(
                    other.daemon().log().stream().noneMatch(line -> line.contains("counts as failed")),
                    "--bind %s: %s evicted a host",
                    bind,
                    other.name());
        }
        return host;
    }

    /** By the standing query, and by a query that has to reach it. */
    private boolean isKnownAt(Host host, String ip) {
        List<Object> row = List.of(host.name(), ip);
        return hosts.peer.api().get("addresses").rows().contains(row)
                && hosts.peer
                        .api()
                        .query("SELECT name, sys_address FROM hosts")
                        .rows()
                        .contains(row);
    }

    private void askSecondAddress() throws IOException {
        hosts.machine.ip("address add " + SECOND_ADDRESS + "/24 dev eth0");
        InetAddress asked = InetAddress.getByName(SECOND_ADDRESS);
        try (DatagramSocket client = new DatagramSocket()) {
            client.setSoTimeout(5_000);
            // The first query after several addresses have appeared may be dropped.
            for (int copy = 0; copy < 2; copy++) {
                client.send(new DatagramPacket(DNS_QUERY, DNS_QUERY.length, asked, DNS_PORT));
                Clock.sleepUntil(Clock.millis() + 500);
            }
            DatagramPacket reply = new DatagramPacket(new byte[512], 512);
            client.receive(reply);
            findings.require(reply.getAddress().equals(asked), "DNS replied from %s", reply.getAddress());
        }
        // Doctor's socket is connected, so it takes no reply from another address.
        String report = hosts.diagnoseSettings("--bind=eth0:0", "--join=" + SECOND_ADDRESS);
        findings.require(report.contains("answers as"), "the gossip port at a second address: %s", report);
    }

    private void passOverTemporaryAddress() {
        SystemTools.script("""
                ip -n n2 -4 address flush dev eth0
                ip netns exec n2 sh -c 'echo 2 >/proc/sys/net/ipv6/conf/eth0/use_tempaddr'
                ip -n n2 address add fd77::20/64 dev eth0 mngtmpaddr valid_lft 9000 preferred_lft 9000
                """);
        hosts.expect(
                "the kernel makes a temporary IPv6 address",
                () -> hosts.machine
                        .ip("-6 address show dev eth0 temporary -tentative")
                        .contains("fd77::"));
        Host host = hosts.start(RoutedHosts.SUBJECT, "--bind=eth0");
        hosts.expect(
                "--bind eth0 takes the lasting IPv6 address",
                () -> "fd77:0:0:0:0:0:0:20".equals(host.api().attributes().get("sys_address")));
    }
}
