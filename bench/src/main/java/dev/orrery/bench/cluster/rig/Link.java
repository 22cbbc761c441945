package dev.orrery.bench.cluster.rig;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A link between two {@link Sites}, with a delay, a rate and a drop-tail queue in each direction.
 *
 * <pre>
 * site -- veth -- bridge -- tap -- wirefilter -- tap -- bridge -- veth -- site
 * </pre>
 *
 * VDE's {@code wirefilter} makes the delay, since some kernels lack netem. The queue is {@code tc tbf} on the far side
 * of it. On the sender's own device, the kernel would hold the sender back rather than let the queue overflow.
 */
public final class Link {
    private static final int FRAME_BYTES = 1_600;
    private static final int BURST_MILLIS = 2;

    /** One end of the link. It is set up by scripts, in which HERE and THERE stand for the sites' numbers. */
    private record End(int site, int otherSite) {
        String fill(String text) {
            return text.replace("THERE", Integer.toString(otherSite)).replace("HERE", Integer.toString(site));
        }

        String run(String script) {
            return SystemTools.script(fill(script));
        }
    }

    private final List<End> ends;

    Link(Path directory, int site, int otherSite, int oneWayMillis) {
        End near = new End(site, otherSite);
        ends = List.of(near, new End(otherSite, site));
        // Segmentation offload is off, so that TCP's packets are counted and queued one by one, as on a wire.
        ends.forEach(end -> end.run("""
                ip link add vethHERE-THERE type veth peer name toTHERE netns nHERE
                ip tuntap add tapHERE-THERE mode tap
                ip link add bridgeHERE-THERE type bridge mcast_snooping 0
                ip link set vethHERE-THERE master bridgeHERE-THERE addrgenmode none
                ip link set tapHERE-THERE master bridgeHERE-THERE addrgenmode none txqueuelen 20000
                ip link set bridgeHERE-THERE addrgenmode none
                for device in veth tap bridge; do ip link set ${device}HERE-THERE up; done
                ip -n nHERE link set toTHERE address 02:00:00:00:HERE:THERE addrgenmode none gso_max_segs 1
                ip -n nHERE link set toTHERE up
                ip -n nHERE neighbor add 169.254.0.1 lladdr 02:00:00:00:THERE:HERE dev toTHERE
                ip -n nHERE route add 10.THERE.0.0/16 via 169.254.0.1 dev toTHERE onlink
                """));
        String name = near.fill("linkHERE-THERE");
        Path hub = directory.resolve(name);
        Daemon vde = new Daemon(
                0,
                directory.resolve(name + "-hub.log"),
                List.of("vde_switch", "--hub", "--tap", near.fill("tapHERE-THERE"), "--sock", hub.toString()));
        vde.awaitReady(() -> Files.exists(hub.resolve("ctl")));
        Daemon filter = new Daemon(
                0,
                directory.resolve(name + ".log"),
                List.of(
                        "wirefilter",
                        "-v",
                        hub + near.fill(":tap://tapTHERE-HERE"),
                        "-d",
                        Integer.toString(oneWayMillis)));
        filter.awaitReady(() -> ends.stream()
                .allMatch(end -> end.run("bridge link show dev tapHERE-THERE").contains("state forwarding")));
    }

    /** Limits each direction to a rate, behind a queue that takes so long to drain when it is full. */
    public void shape(long bitsPerSecond, int queueMillis) {
        long burstBytes = Math.max(FRAME_BYTES, bitsPerSecond * BURST_MILLIS / 8_000);
        long queueBytes = Math.max(FRAME_BYTES, bitsPerSecond * queueMillis / 8_000);
        ends.forEach(end -> end.run("tc qdisc replace dev vethHERE-THERE root tbf rate %dbit burst %d limit %d"
                .formatted(bitsPerSecond, burstBytes, queueBytes)));
    }

    /** What both sites have sent so far, with Ethernet headers, including what the queues then dropped. */
    public long bytesOffered() {
        return ends.stream()
                .map(end -> end.run("ip netns exec nHERE cat /sys/class/net/toTHERE/statistics/tx_bytes"))
                .mapToLong(count -> Long.parseLong(count.strip()))
                .sum();
    }
}
