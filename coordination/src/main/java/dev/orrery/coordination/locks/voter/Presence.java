package dev.orrery.coordination.locks.voter;

import dev.orrery.coordination.locks.VoterStatus;
import dev.orrery.protocol.Names;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What voters tell each other outside Raft.
 *
 * @param run the id of the sender's present run
 * @param answers the id of the seat that asked, so that no answer from before it existed is believed; 0 in a question
 * @param occasion chosen by the one that asks, and repeated in the answer
 * @param named the voters: as the sender's log has them, or else as it was told
 * @param seated whether it knows that its seat has been a member of the group
 * @param charter null if the sender has no log yet
 */
record Presence(
        Seat seat,
        long run,
        long answers,
        long occasion,
        VoterStatus.Role role,
        List<String> named,
        boolean seated,
        @Nullable Charter charter) {
    byte[] encode() {
        ByteWriter out = new ByteWriter();
        Seat.write(seat, out);
        out.fixed64(run)
                .fixed64(answers)
                .fixed64(occasion)
                .varint(role.ordinal())
                .list(named, (name, to) -> to.text(name));
        out.bool(seated).bool(charter != null);
        if (charter != null) {
            charter.write(out);
        }
        return out.toByteArray();
    }

    static Presence read(ByteReader in) {
        return new Presence(
                Seat.read(in),
                in.fixed64(),
                in.fixed64(),
                in.fixed64(),
                in.oneOf(List.of(VoterStatus.Role.values())),
                in.list(Names::readHost),
                in.bool(),
                in.bool() ? Charter.read(in) : null);
    }
}
