package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import io.microraft.RaftEndpoint;
import java.util.Collection;
import java.util.List;

/**
 * A voter with one particular log. Raft tells its members apart by name and id. So a host that has lost its log,
 * and with it the memory of its votes, gets a new id and is no longer a member.
 */
record MemberId(String name, long id) implements RaftEndpoint {
    @Override
    public Object getId() {
        return name;
    }

    static void write(RaftEndpoint endpoint, ByteWriter out) {
        MemberId member = (MemberId) endpoint;
        out.text(member.name).fixed64(member.id);
    }

    static void writeAll(Collection<RaftEndpoint> members, ByteWriter out) {
        out.list(OddGroups.realMembers(members), MemberId::write);
    }

    static MemberId read(ByteReader in) {
        return new MemberId(Names.readHost(in), in.fixed64());
    }

    static List<RaftEndpoint> readAll(ByteReader in) {
        return in.list(MemberId::read);
    }

    static List<String> names(Collection<RaftEndpoint> members) {
        return OddGroups.realMembers(members).stream()
                .map(member -> ((MemberId) member).name)
                .sorted()
                .toList();
    }
}
