package dev.orrery.bench.cluster.rig;

import java.util.Collection;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The loopback of a {@link Namespace}, on which each host has an address. The kernel counts and drops gossip there, and
 * leaves the agents' APIs alone.
 *
 * <p>A packet's sender is known by its process's group, since an outgoing TCP connection does not use its host's address.
 * Packets are dropped on arrival, since a drop on the way out would show the sender an error.
 */
public final class Loopback {
    public static final int GOSSIP_PORT = 7460;
    public static final int API_PORT = 7461;
    public static final int MAX_HOSTS = 250;

    private static final int FIRST_OWN_PORT = 20_000;
    private static final int FIRST_GROUP = 61_000;
    private static final Pattern BYTES = Pattern.compile("bytes (\\d+)");
    private static final String RULES =
            """
            table ip rig {
              counter gossip {}
              chain faults {}
              chain sent {
                counter name gossip meta mark set meta skgid map { SENDERS }
                accept
              }
              chain leaving {
                type filter hook output priority 0
                meta l4proto { tcp, udp } th dport PORT goto sent
                meta l4proto { tcp, udp } th sport PORT goto sent
              }
              chain arriving {
                type filter hook input priority 0
                meta l4proto { tcp, udp } th dport PORT goto faults
                meta l4proto { tcp, udp } th sport PORT goto faults
              }
            }
            """.replace("PORT", "{ " + GOSSIP_PORT + ", " + ownPort(0) + "-" + ownPort(MAX_HOSTS - 1) + " }");

    public Loopback() {
        if (!Namespace.isInside()) {
            throw new IllegalStateException("packets are filtered only in a namespace made for the purpose");
        }
        SystemTools.run("ip", "link", "set", "lo", "up", "mtu", "1500");
        String senders = IntStream.range(0, MAX_HOSTS)
                .mapToObj(host -> group(host) + " : " + group(host))
                .collect(Collectors.joining(", "));
        SystemTools.run("nft", RULES.replace("SENDERS", senders));
    }

    public static String address(int host) {
        return "127.0.1." + (host + 1);
    }

    public static String gossipAddress(int host) {
        return address(host) + ":" + GOSSIP_PORT;
    }

    /** Where a host gossips if its system cannot bind just its own address. */
    public static int ownPort(int host) {
        return FIRST_OWN_PORT + host;
    }

    public static String apiAddress(int host) {
        return address(host) + ":" + API_PORT;
    }

    static int group(int host) {
        return FIRST_GROUP + host;
    }

    /** The gossip that all hosts have sent so far, with IP headers. */
    public long bytesSent() {
        String listing = SystemTools.run("nft", "list counter ip rig gossip");
        Matcher bytes = BYTES.matcher(listing);
        if (!bytes.find()) {
            throw new IllegalStateException("nft showed no count: " + listing);
        }
        return Long.parseLong(bytes.group(1));
    }

    public void lose(int percent) {
        SystemTools.run("nft", "add rule ip rig faults numgen random mod 100 < " + percent + " drop");
    }

    /** Drops what goes one way. */
    public void block(Collection<Integer> from, Collection<Integer> to) {
        SystemTools.run("nft", blocking(from, to));
    }

    /** Drops what goes either way. */
    public void partition(Collection<Integer> side, Collection<Integer> otherSide) {
        SystemTools.run("nft", blocking(side, otherSide) + blocking(otherSide, side));
    }

    public void heal() {
        SystemTools.run("nft", "flush chain ip rig faults");
    }

    private static String blocking(Collection<Integer> from, Collection<Integer> to) {
        return "add rule ip rig faults meta mark { %s } ip daddr { %s } drop\n"
                .formatted(
                        from.stream().map(host -> "" + group(host)).collect(Collectors.joining(", ")),
                        to.stream().map(Loopback::address).collect(Collectors.joining(", ")));
    }
}
