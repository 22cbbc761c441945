package dev.orrery.coordination.locks.voter;

import dev.orrery.api.VoterStatus;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.coordination.codes.ApiCodes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What voters tell each other about themselves, outside Raft.
 *
 * @param run the id of the sender's present run
 * @param voters as the sender's log has them, or else as it was told
 * @param admitted whether it knows that its member id has been in the group
 * @param bootstrap null if the sender has no log yet
 */
record VoterInfo(
        MemberId member,
        long run,
        VoterStatus.Role role,
        List<String> voters,
        boolean admitted,
        @Nullable BootstrapConfig bootstrap) {
    ByteWriter write(ByteWriter out) {
        ApiCodes.ROLE.write(role, out.fixed64(member.id()).fixed64(run)).list(voters, (name, to) -> to.text(name));
        out.bool(admitted).bool(bootstrap != null);
        if (bootstrap != null) {
            bootstrap.write(out);
        }
        return out;
    }

    static VoterInfo read(String sender, ByteReader in) {
        return new VoterInfo(
                new MemberId(sender, in.fixed64()),
                in.fixed64(),
                ApiCodes.ROLE.read(in),
                in.list(Names::readHost),
                in.bool(),
                in.bool() ? BootstrapConfig.read(in) : null);
    }
}
