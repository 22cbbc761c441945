package dev.orrery.protocol.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReassemblerTest {
    private static final Peer SENDER = new Peer("/a", 1, Address.ipv4(0x7F000001, 1));

    private final Scheduler scheduler = new Scheduler();
    private final Time time = scheduler.time();
    private final Reassembler reassembler = new Reassembler(
            time,
            new MemoryBudget(1 << 20),
            scheduler.task(TurnStep.TRANSMIT, () -> Time.NEVER),
            new DeliveredMessages(time, () -> Set.of(AgentId.of(SENDER))));

    @BeforeEach
    void startTheClock() {
        time.advanceTo(0);
    }

    /** If the last part were acknowledged, the sender would take the message for received. */
    @Test
    void theRestOfADroppedMessageIsRefusedHoweverManyOthersAreDropped() {
        receivePart(0, 2, 0);
        time.advanceTo(reassembler.expire());
        reassembler.expire();
        for (int id = 1; id < 200_000; id++) {
            reassembler.cancel(SENDER, id);
        }
        assertThat(receivePart(0, 2, 1)).isEqualTo(new Reassembler.Refused(0, false));
    }

    @Test
    void aCopyOfADeliveredMessageIsAcknowledgedEvenAfterACancel() {
        assertThat(receivePart(0, 1, 0)).isInstanceOf(Reassembler.Whole.class);
        reassembler.cancel(SENDER, 0);
        assertThat(receivePart(0, 1, 0)).isInstanceOf(Reassembler.Taken.class);
    }

    @Test
    void aStalledMessageIsDroppedThoughAnOlderOneIsStillArriving() {
        receivePart(0, 3, 0);
        receivePart(1, 3, 0);
        time.advanceTo(10_000);
        receivePart(0, 3, 1);
        time.advanceTo(reassembler.expire());
        reassembler.expire();
        assertThat(receivePart(0, 3, 2)).isInstanceOf(Reassembler.Whole.class);
        assertThat(receivePart(1, 3, 1)).isEqualTo(new Reassembler.Refused(1, false));
    }

    private Reassembler.Outcome receivePart(long id, int parts, int index) {
        ByteWriter part = new ByteWriter()
                .varint(id)
                .varint((long) parts * Frames.PART_BYTES)
                .varint(index)
                .raw(new byte[Frames.PART_BYTES]);
        return reassembler.receivePart(SENDER, new ByteReader(part.toByteArray()));
    }
}
