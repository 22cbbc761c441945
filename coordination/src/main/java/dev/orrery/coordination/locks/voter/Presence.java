package dev.orrery.coordination.locks.voter;

import dev.orrery.api.VoterStatus;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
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
 * @param bootstrap null if the sender has no log yet
 */
record Presence(
        MemberId seat,
        long run,
        long answers,
        long occasion,
        VoterStatus.Role role,
        List<String> named,
        boolean seated,
        @Nullable BootstrapConfig bootstrap) {
    byte[] encode() {
        ByteWriter out = new ByteWriter();
        MemberId.write(seat, out);
        out.fixed64(run)
                .fixed64(answers)
                .fixed64(occasion)
                .varint(role.ordinal())
                .list(named, (name, to) -> to.text(name));
        out.bool(seated).bool(bootstrap != null);
        if (bootstrap != null) {
            bootstrap.write(out);
        }
        return out.toByteArray();
    }

    static Presence read(ByteReader in) {
        return new Presence(
                MemberId.read(in),
                in.fixed64(),
                in.fixed64(),
                in.fixed64(),
                in.oneOf(List.of(VoterStatus.Role.values())),
                in.list(Names::readHost),
                in.bool(),
                in.bool() ? BootstrapConfig.read(in) : null);
    }
}
