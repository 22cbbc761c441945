package dev.orrery.coordination.locks.voter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.CallReply;
import dev.orrery.api.HeldLock;
import dev.orrery.api.OrreryException.Kind;
import dev.orrery.api.VoterStatus.Role;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.MalformedException;
import dev.orrery.coordination.codes.ApiCodes;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.coordination.locks.wire.LockReply;
import dev.orrery.coordination.locks.wire.LockRequest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What this version makes of the messages about locks that a later one may send. */
class WireGrowthTest {
    private static final MemberId SENDER = new MemberId("/a", 1);

    @Test
    void enumsHaveTheirStatedNumbersAndAnUnknownOnePromisesNothing() {
        assertThat(firstCodes(ApiCodes.ERROR, 6))
                .hasToString("[BAD_INPUT, NOT_FOUND, CONFLICT, FORBIDDEN, UNAVAILABLE, UNAVAILABLE]");
        assertThat(firstCodes(ApiCodes.CALL, 5)).hasToString("[OK, FAILED, NO_HANDLER, NO_REPLY, FAILED]");
        assertThat(firstCodes(ApiCodes.ROLE, 7))
                .hasToString("[LEADER, FOLLOWER, STARTING, ABSTAINING, STOPPED, UNREACHABLE, ABSTAINING]");
    }

    @Test
    void aConstantWithNoNumberIsNoticedAtOnce() {
        assertThatThrownBy(() -> new EnumCodes<>(CallReply.Status.OK, Map.of(0, CallReply.Status.OK)))
                .hasMessageContaining("needs one number");
    }

    @Test
    void trailingFieldsAreSkipped() {
        for (LockOperation operation : List.of(
                new LockOperation.Probe(),
                new LockOperation.Take("job", 1, "/a", 1_000, true),
                new LockOperation.Renew("job", 1, 2, "/a"),
                new LockOperation.Release("job", 1, "/a"),
                new LockOperation.Withdraw("job", 1, "/a"),
                new LockOperation.Show("job"))) {
            LockRequest request = new LockRequest(1, 2, operation);
            assertThat(LockRequest.read(grown(out -> out.raw(request.encode()))))
                    .isEqualTo(request);
        }
        for (LockOutcome outcome : List.of(
                new LockOutcome.Done(),
                new LockOutcome.Place(1, 2, true, "/a"),
                new LockOutcome.Refused(Kind.CONFLICT, "held"),
                new LockOutcome.Page(List.of(new HeldLock("job", "/a", 1, 2)), false),
                new LockOutcome.Status(Role.FOLLOWER, "/a", List.of("/a"), ""))) {
            LockReply reply = new LockReply(1, 2, outcome);
            assertThat(LockReply.read(grown(reply::write))).isEqualTo(reply);
        }
        VoterInfo info =
                new VoterInfo(SENDER, 1, Role.LEADER, List.of("/a"), true, new BootstrapConfig(1, 2, List.of(SENDER)));
        assertThat(VoterInfo.read("/a", grown(info::write))).isEqualTo(info);
        assertThat(PeerMessage.read("/a", grown(out -> out.raw(withoutRaft().encode()))))
                .isEqualTo(withoutRaft());
    }

    @Test
    void anUnknownMessageOfRaftsIsSkippedAndTheRestIsRead() {
        byte[] empty = withoutRaft().encode();
        byte[] later = new ByteWriter()
                .raw(Arrays.copyOf(empty, empty.length - 1))
                .bytes(new ByteWriter().varint(7).u8(99).text("more").toByteArray())
                .toByteArray();

        assertThat(PeerMessage.read("/a", new ByteReader(later))).isEqualTo(withoutRaft());
    }

    @Test
    void anUnknownAnswerIsARefusal() {
        assertThat(LockOutcome.read(grown(out -> out.u8(99))))
                .isInstanceOfSatisfying(
                        LockOutcome.Refused.class,
                        refused -> assertThat(refused.message()).contains("upgrade this agent"));
    }

    @Test
    void anUnknownEntryOfTheLogIsNeverSkipped() {
        assertThatThrownBy(() -> LockOperation.readLogged(grown(out -> out.u8(99))))
                .isInstanceOf(MalformedException.class);
        assertThatThrownBy(() -> LockOperation.readLogged(
                        grown(out -> out.u8(8).varint(1).u8(99))))
                .isInstanceOf(MalformedException.class);
    }

    @Test
    void anEntryOfTheLogKeepsItsStoredBytes() {
        byte[] stored = HexFormat.of().parseHex("0502000803" + "01036a6f62" + "0000000000000007" + "022f61e80701");
        ByteWriter again = new ByteWriter();

        RaftCodec.writeEntry(RaftCodec.readEntry(new ByteReader(stored)), again);

        assertThat(again.toByteArray()).isEqualTo(stored);
        assertThat(RaftCodec.readEntry(new ByteReader(stored)).getOperation())
                .isEqualTo(new LockOperation.Stamped(3, new LockOperation.Take("job", 7, "/a", 1_000, true)));
    }

    private static PeerMessage withoutRaft() {
        return new PeerMessage(
                SENDER, 1, 2, LogEnd.EMPTY, new LogRuns.Mark(1, 1), List.of(), null, new RaftTiming.Pace(250, 3), null);
    }

    private static <E extends Enum<E>> List<E> firstCodes(EnumCodes<E> codes, int count) {
        return IntStream.range(0, count)
                .mapToObj(code -> codes.read(grown(out -> out.varint(code))))
                .toList();
    }

    private static ByteReader grown(Consumer<ByteWriter> message) {
        ByteWriter out = new ByteWriter();
        message.accept(out);
        return new ByteReader(out.text("a later field").toByteArray());
    }
}
