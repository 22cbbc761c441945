package dev.orrery.bench.fuzz;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.transport.Crypto;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * What a member with the key can send. The input's first two bytes choose one packet of the {@link Script}, and the rest
 * takes the place of its content, which the simulator's stand-in for the cipher lets through. The script then runs to its
 * end, so that what the message left behind is used too.
 */
final class MessageTarget implements Target {
    private static final int DATA = 4;

    private int packets;

    @Override
    public List<byte[]> seeds() {
        List<byte[]> seeds = new ArrayList<>();
        SimulatedCluster cluster = new SimulatedCluster(1);
        cluster.tap((from, to, packet) -> {
            int start = contentStart(packet);
            seeds.add(ByteBuffer.allocate(Short.BYTES + packet.length - start)
                    .putShort((short) seeds.size())
                    .put(packet, start, packet.length - start)
                    .array());
        });
        Script.play(cluster);
        return seeds;
    }

    @Override
    public boolean accepts(byte[] input) {
        if (input.length < Short.BYTES) {
            return false;
        }
        int chosen = Short.toUnsignedInt(ByteBuffer.wrap(input).getShort());
        byte[] content = Arrays.copyOfRange(input, Short.BYTES, input.length);
        packets = 0;
        SimulatedCluster cluster = new SimulatedCluster(1);
        cluster.tap((from, to, packet) -> {
            if (packets++ == chosen) {
                forge(cluster, from, to, packet, content);
            }
        });
        Script.play(cluster);
        return packets > chosen;
    }

    /** Sends other content in a packet's place. It arrives first, so the real one is taken for a replay. */
    static void forge(SimulatedCluster cluster, SimulatedHost from, SimulatedHost to, byte[] packet, byte[] content) {
        byte[] forged = new ByteWriter()
                .raw(Arrays.copyOf(packet, contentStart(packet)))
                .raw(content)
                .toByteArray();
        cluster.at(cluster.now(), () -> to.receive(from.address(), forged));
    }

    /** Past the slot, the counter and the tag. A handshake is replaced whole. */
    private static int contentStart(byte[] packet) {
        ByteReader in = new ByteReader(packet);
        if ((in.u8() & 0xF) != DATA) {
            return 0;
        }
        in.varint();
        in.varint();
        return in.position() + Crypto.TAG_BYTES;
    }
}
