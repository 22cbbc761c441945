package dev.orrery.protocol.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.protocol.trust.Signer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Transports whose packets take a millisecond, and which a test can drop, replay or change. */
abstract class TransportFixture {
    static final ClusterKey KEY = ClusterKey.generate(new Random(1));
    static final ClusterKey OTHER_KEY = ClusterKey.generate(new Random(2));

    record Packet(Address from, Address to, byte[] bytes) {}

    final Scheduler scheduler = new Scheduler();
    final Time time = scheduler.time();
    final Random random = new Random(3);
    final Map<Address, End> ends = new HashMap<>();
    final List<Packet> inFlight = new ArrayList<>();
    final List<Packet> everSent = new ArrayList<>();
    double loss;

    final class End implements Transport.Listener {
        final Address address;
        final MemoryBudget memory = new MemoryBudget(100 << 20);
        final Transport transport;
        final List<byte[]> received = new ArrayList<>();
        final List<Refusal> refusals = new ArrayList<>();
        final List<Address> dropped = new ArrayList<>();
        final List<Address> otherVersions = new ArrayList<>();

        End(int port, String cluster, ClusterKey... ring) {
            time.advanceTo(0);
            address = Address.ipv4(0x7F000001, port);
            Crypto crypto = new NoiseCrypto(List.of(ring), cluster, random);
            transport = new Transport(
                    new AgentId("/h" + port, random.nextLong()),
                    Transport.ZONES,
                    3_000,
                    scheduler,
                    crypto,
                    Signer.NONE,
                    memory,
                    this);
            ends.put(address, this);
        }

        @Override
        public void transmit(Address to, byte[] packet) {
            assertThat(packet.length).isLessThanOrEqualTo(1_200);
            inFlight.add(new Packet(address, to, packet));
            everSent.add(new Packet(address, to, packet));
        }

        @Override
        public void message(Peer from, ByteReader message) {
            received.add(message.rest());
        }

        @Override
        public void refused(Address by, Refusal reason) {
            refusals.add(reason);
        }

        @Override
        public void helloOfOtherVersion(Address from) {
            otherVersions.add(from);
        }

        @Override
        public void overflowed(Address to) {
            dropped.add(to);
        }

        @Override
        public void reachedSelf(Address self) {
            throw new AssertionError("no test dials itself");
        }
    }

    void run(int millis) {
        for (int i = 0; i < millis; i++) {
            time.advanceTo(time.now() + 1);
            List<Packet> arriving = new ArrayList<>(inFlight);
            inFlight.clear();
            if (loss > 0) {
                Collections.shuffle(arriving, random);
            }
            arriving.stream().filter(packet -> random.nextDouble() >= loss).forEach(this::deliver);
            scheduler.runTurn();
        }
    }

    void deliver(Packet packet) {
        ends.get(packet.to).transport.receive(packet.from, packet.bytes);
    }
}
