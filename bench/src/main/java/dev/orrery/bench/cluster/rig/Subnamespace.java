package dev.orrery.bench.cluster.rig;

import java.util.List;

/**
 * A network namespace within the harness's {@link Namespace}, with a cable to the harness. An agent serves plain HTTP only
 * on a loopback address, so each such namespace has a range of those, which the harness alone reaches by that cable.
 */
public record Subnamespace(int number) {
    /** Call it once, before any is created. Namespaces are named by files under /run, which vanish with this mount. */
    public static void prepare() {
        if (!Namespace.isInside()) {
            throw new IllegalStateException("networks are made only in a namespace made for the purpose");
        }
        SystemTools.run("mount", "-t", "tmpfs", "none", "/run");
    }

    public void create() {
        SystemTools.script("""
                ip netns add nN
                ip link add consoleN type veth peer name console netns nN
                ip address add 192.168.N.1/30 dev consoleN
                ip -n nN address add 192.168.N.2/30 dev console
                echo 1 >/proc/sys/net/ipv4/conf/consoleN/route_localnet
                ip netns exec nN sh -c 'echo 1 >/proc/sys/net/ipv4/conf/console/route_localnet'
                ip link set consoleN up
                ip -n nN link set console up
                ip -n nN link set lo up mtu 1500
                ip route add 127.1.N.0/24 via 192.168.N.2 table local
                """.replace("N", Integer.toString(number)));
    }

    /** An address in it that the harness can reach. */
    public String apiIp(int host) {
        return "127.1." + number + "." + (host + 1);
    }

    /** What goes before a command that is to run in it. */
    public List<String> prefix() {
        return List.of("ip", "netns", "exec", "n" + number);
    }

    /** Runs {@code ip} in it. */
    public String ip(String arguments) {
        return SystemTools.run(("ip -n n" + number + " " + arguments).split(" "));
    }
}
