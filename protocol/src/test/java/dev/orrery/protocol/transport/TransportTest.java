package dev.orrery.protocol.transport;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.trust.Signer;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransportTest extends TransportFixture {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 127, 128, 255, 256, 1159, 1160, 1161, 1175, 1176, 2320, 65_535, 65_536, 3_000_000})
    void aMessageOfAnySizeArrivesWholeAndOnceDespiteLoss(int size) {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        byte[] message = new byte[size];
        random.nextBytes(message);
        loss = 0.2;
        List<String> receipts = new ArrayList<>();
        a.transport.deliver(b.address, message, Priority.BULK).sendNow().onReceived(() -> receipts.add("received"));
        run(20_000);
        assertThat(b.received).containsExactly(message);
        assertThat(receipts).hasSize(1);
        assertThat(a.transport.backlog()).isEqualTo(1);
    }

    @Test
    void replayedPacketsDeliverNothing() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        for (int i = 0; i < 200; i++) {
            a.transport.send(b.address, new byte[] {(byte) i});
            run(3);
        }
        List.copyOf(everSent).forEach(this::deliver);
        a.transport.send(b.address, new byte[0]);
        run(10);
        assertThat(b.received).hasSize(201);
    }

    @Test
    void aShortControlMessageDoesNotWaitForAFullWindow() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.connect(b.address);
        run(10);
        a.transport.deliver(b.address, new byte[100_000], Priority.BULK).sendNow();
        inFlight.clear();

        a.transport.deliver(b.address, new byte[1], Priority.CONTROL).sendNow();
        run(1);

        assertThat(b.received).containsExactly(new byte[1]);
    }

    @Test
    void aFloodOfTinyMessagesDoesNotStarveALongState() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.connect(b.address);
        run(10);
        // The loss keeps the window too small for the flood.
        loss = 0.1;
        a.transport.deliver(b.address, new byte[50_000], Priority.STATE);

        for (int millis = 0; millis < 500; millis++) {
            for (int i = 0; i < 20; i++) {
                a.transport.deliver(b.address, new byte[250], Priority.BULK);
            }
            run(1);
        }

        assertThat(b.received.stream().map(message -> message.length).distinct())
                .contains(50_000);
    }

    @Test
    void aPeerThatPausesIsNotSentALargeMessageTwice() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.deliver(b.address, new byte[2_000_000], Priority.BULK).sendNow();
        run(14);
        int sentBeforePause = everSent.size();
        time.advanceTo(time.now() + 500);
        scheduler.runTurn();
        assertThat(everSent).hasSize(sentBeforePause + 1);
        run(1_000);
        assertThat(b.received).hasSize(1);
    }

    /** A host adds to the requests and replies that it relays, so a peer can make it build such a message. */
    @Test
    void aMessagePastTheLimitIsDroppedAndReported() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport
                .deliver(b.address, new byte[Transport.MAX_MESSAGE_BYTES + 1], Priority.BULK)
                .sendNow();
        run(10);
        assertThat(a.dropped).containsExactly(b.address);
        assertThat(everSent).isEmpty();
    }

    @Test
    void anyKeyOfTheRingIsAccepted() {
        End b = new End(2, "c", OTHER_KEY, KEY);
        new End(1, "c", KEY).transport.send(b.address, new byte[1]);
        run(10);
        assertThat(b.received).hasSize(1);
    }

    @Test
    void aWrongKeyAndAWrongClusterAreToldApart() {
        End a = new End(1, "c", KEY);
        List<End> others = List.of(new End(2, "c", OTHER_KEY), new End(3, "d", KEY));
        others.forEach(other -> a.transport.send(other.address, new byte[1]));
        run(10);
        assertThat(a.refusals).containsExactly(Refusal.OTHER_KEY, Refusal.OTHER_CLUSTER);
        assertThat(others).allMatch(other -> other.received.isEmpty());
    }

    @Test
    void aHelloOfAnotherVersionGetsAShorterRefusal() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.send(b.address, new byte[1]);
        inFlight.get(0).bytes()[0] += 0x10;
        run(10);
        assertThat(a.refusals).containsExactly(Refusal.OTHER_VERSION);
        assertThat(everSent.get(1).bytes().length).isLessThan(everSent.get(0).bytes().length / 4);
        assertThat(b.otherVersions).isEmpty();
        deliver(everSent.get(0));
        assertThat(b.otherVersions).containsExactly(a.address);
    }

    @Test
    void framesOfALaterVersionAreSkippedAndThoseAroundThemAreRead() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        byte[] frames = new ByteWriter()
                .u8(Frames.WHOLE)
                .bytes(new byte[] {1})
                .u8(0x55)
                .bytes(new byte[40])
                .u8(Frames.CANCEL)
                .bytes(new byte[] {9, 9, 9})
                .u8(Frames.WHOLE)
                .bytes(new byte[] {2})
                .u8(0x0E)
                .raw(new byte[] {Frames.DATAGRAM, 3})
                .toByteArray();
        sendFrames(a, b, frames);
        assertThat(b.received).containsExactly(new byte[] {1}, new byte[] {2});
    }

    @Test
    void aLaterVersionsReasonForARefusalIsStillReported() {
        End a = new End(1, "c", KEY);
        Address later = Address.ipv4(0x7F000001, 2);
        a.transport.send(later, new byte[1]);
        a.transport.receive(
                later,
                new ByteWriter()
                        .u8(Packets.REFUSE + 0x10)
                        .varint(99)
                        .raw(Packets.echo(inFlight.get(0).bytes()))
                        .toByteArray());
        assertThat(a.refusals).containsExactly(Refusal.UNKNOWN);
    }

    @Test
    void aMessageThatThePeerHasNoRoomForStopsAtOnceAndOthersGoOn() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        assertThat(b.memory.open().tryGrow(49 << 20)).isTrue();
        List<Transfer.Failure> failures = new ArrayList<>();
        a.transport.deliver(b.address, new byte[30 << 20], Priority.BULK).onFailed(failures::add);
        a.transport.deliver(b.address, new byte[5_000], Priority.BULK);
        run(1_000);
        assertThat(failures).containsExactly(Transfer.Failure.NO_ROOM_AT_PEER);
        assertThat(b.received).containsExactly(new byte[5_000]);
        assertThat(everSent).hasSizeLessThan(60);
    }

    @Test
    void aCancelledMessageFreesBothEndsAndIsNeverDelivered() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        Transfer transfer = a.transport.deliver(b.address, new byte[20 << 20], Priority.BULK);
        run(6);
        assertThat(b.memory.usedBytes()).isGreaterThanOrEqualTo(20 << 20);
        transfer.cancel();
        run(100);
        assertThat(b.received).isEmpty();
        assertThat(List.of(a.memory.usedBytes(), b.memory.usedBytes())).containsOnly(0L);
    }

    @Test
    void controlOvertakesStateAndStateOvertakesBulk() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.deliver(b.address, new byte[2_000_001], Priority.BULK);
        run(6);
        a.transport.deliver(b.address, new byte[2_000_002], Priority.STATE);
        a.transport.deliver(b.address, new byte[2_000_003], Priority.CONTROL);
        run(5_000);
        assertThat(b.received).extracting(message -> message.length).containsExactly(2_000_003, 2_000_002, 2_000_001);
    }

    @Test
    void anAcknowledgementThatMayWaitStartsNoHandshake() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.send(b.address, new byte[1]);
        run(3_000);
        everSent.clear();
        for (int i = 0; i < 200; i++) {
            a.transport.deliver(b.address, new byte[1], Priority.STATE).ackDelay(AckDelay.LONG);
            run(75);
        }
        assertThat(b.received).hasSize(201);
        assertThat(everSent)
                .filteredOn(packet -> packet.bytes()[0] == Packets.HELLO)
                .isEmpty();
    }

    @Test
    void anAnswerShowsLifeEvenIfBothHostsDialledAtOnce() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.send(b.address, new byte[1]);
        b.transport.send(a.address, new byte[1]);
        run(1_000);

        a.transport.request(b.address, new byte[1]);
        deliver(inFlight.remove(0));
        b.transport.send(a.address, new byte[1]);
        deliver(inFlight.remove(0));

        assertThat(a.transport.acknowledgedAt(b.address)).isEqualTo(time.now());
    }

    @Test
    void aBacklogForOnePeerKeepsNoRoomFromOtherPeersOrFromControl() {
        End a = new End(1, "c", KEY);
        End slow = new End(2, "c", KEY);
        End other = new End(3, "c", KEY);
        for (int i = 0; i < 20_000; i++) {
            a.transport.deliver(slow.address, new byte[1], Priority.BULK);
        }
        assertThat(a.dropped).isNotEmpty();
        assertThat(a.transport
                        .deliver(slow.address, new byte[1], Priority.CONTROL)
                        .isOpen())
                .isTrue();
        assertThat(a.transport
                        .deliver(other.address, new byte[1], Priority.BULK)
                        .isOpen())
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {3_000, 6_000})
    void afterAnOutageSendingStartsSlowlyAgain(int outageMillis) {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.deliver(b.address, new byte[2_000_000], Priority.BULK);
        run(2_000);
        loss = 1;
        a.transport.deliver(b.address, new byte[2_000_000], Priority.BULK);
        run(outageMillis);
        loss = 0;
        a.transport.deliver(b.address, new byte[2_000_000], Priority.BULK);
        for (int i = 0; i < 2_000 && inFlight.size() < 5; i++) {
            run(1);
        }
        assertThat(inFlight.size()).isBetween(5, 12);
    }

    @Test
    void aPartOfOneByteDoesNotMakeTheReceiverAllocateTheWholeMessage() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        int parts = Transport.MAX_MESSAGE_BYTES / Frames.PART_BYTES;
        ByteWriter frames = new ByteWriter();
        for (int id = 0; id < 70; id++) {
            ByteWriter lastPart = new ByteWriter()
                    .varint(id)
                    .varint(parts * Frames.PART_BYTES + 1L)
                    .varint(parts)
                    .u8(0);
            frames.u8(Frames.PART).bytes(lastPart.toByteArray()).raw(Frames.about(Frames.CANCEL, id));
        }
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        sendFrames(a, b, frames.toByteArray());
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(Transport.MAX_MESSAGE_BYTES);
    }

    /** Sends them from the address of one end, as a host that is not bound by this version's rules. */
    private void sendFrames(End from, End to, byte[] frames) {
        Channels channels = new Channels(
                new HandshakePayloads("/later", 7, Transport.ZONES, Signer.NONE),
                time,
                new NoiseCrypto(List.of(KEY), "c", random),
                from,
                (session, number, received) -> {});
        channels.send(to.address, frames, false);
        deliver(inFlight.remove(0));
        channels.receive(to.address, inFlight.remove(0).bytes());
        deliver(inFlight.remove(0));
    }
}
