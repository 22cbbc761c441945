package dev.orrery.bench.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.bench.cluster.rig.Loopback;
import io.scalecube.cluster.Cluster;
import io.scalecube.cluster.ClusterImpl;
import io.scalecube.cluster.ClusterMessageHandler;
import io.scalecube.cluster.membership.MembershipEvent;
import io.scalecube.transport.netty.tcp.TcpTransportFactory;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The process of one ScaleCube member, with default settings and its number as its metadata. Over one connection it reads
 * numbers to set, and writes its count of members and their sum whenever either may have changed.
 */
final class ScaleCubeAgent implements ClusterMessageHandler {
    /** The member takes it up on a thread of its own, and tells no handler. */
    private static final AtomicLong OWN = new AtomicLong();

    private final Cluster cluster;
    private final PrintStream out;

    private ScaleCubeAgent(Cluster cluster, PrintStream out) {
        this.cluster = cluster;
        this.out = out;
    }

    /** The argument is the host's number. ScaleCube listens on every interface, so this belongs in a namespace. */
    public static void main(String[] args) throws IOException {
        int host = Integer.parseInt(args[0]);
        try (ServerSocket listener =
                        new ServerSocket(Loopback.API_PORT, 1, InetAddress.getByName(Loopback.address(host)));
                Socket driver = listener.accept()) {
            driver.setTcpNoDelay(true);
            PrintStream out = new PrintStream(driver.getOutputStream(), true, UTF_8);
            Cluster cluster = new ClusterImpl()
                    .config(config ->
                            config.externalHost(Loopback.address(host)).metadata(0L))
                    .membership(config -> config.seedMembers(Loopback.address(0) + ":" + Loopback.ownPort(0)))
                    .transport(config -> config.port(Loopback.ownPort(host)))
                    .transportFactory(TcpTransportFactory::new)
                    .handler(joining -> new ScaleCubeAgent(joining, out))
                    .startAwait();
            ScaleCubeAgent agent = new ScaleCubeAgent(cluster, out);
            agent.report();
            new BufferedReader(new InputStreamReader(driver.getInputStream(), UTF_8))
                    .lines()
                    .forEach(line -> agent.set(Long.parseLong(line)));
        }
    }

    @Override
    public void onMembershipEvent(MembershipEvent event) {
        report();
    }

    private void set(long value) {
        OWN.set(value);
        cluster.updateMetadata(value).subscribe();
        report();
    }

    private void report() {
        synchronized (out) {
            long sum = OWN.get()
                    + cluster.otherMembers().stream()
                            .mapToLong(member -> cluster.<Long>metadata(member).orElse(0L))
                            .sum();
            out.print(cluster.members().size() + " " + sum + "\n");
        }
    }
}
