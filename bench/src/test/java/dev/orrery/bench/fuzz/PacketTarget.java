package dev.orrery.bench.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.transport.Address;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;

/** What anyone without the key can send, replays included, to hosts that use the real cipher. It must change nothing. */
final class PacketTarget implements Target {
    private final SimulatedCluster cluster = new SimulatedCluster(1).withRealCipher();
    private final List<byte[]> traffic = new ArrayList<>();
    private final Address stranger = cluster.freshAddress();

    PacketTarget() {
        cluster.tap((from, to, packet) -> traffic.add(packet));
        Script.play(cluster);
        // One with the wrong key, and one whose handshake is never answered.
        cluster.add("/other").useKey(1).start();
        cluster.add("/waiting").joinThrough(List.of(stranger)).start();
        cluster.runFor(5000);
        cluster.tap((from, to, packet) -> {});
    }

    @Override
    public List<byte[]> seeds() {
        return traffic;
    }

    @Override
    public boolean accepts(byte[] input) {
        for (SimulatedHost host : cluster.running()) {
            long revision = host.peek().revision();
            host.receive(stranger, input);
            assertThat(host.peek().revision()).isEqualTo(revision);
        }
        cluster.runFor(1);
        return true;
    }
}
