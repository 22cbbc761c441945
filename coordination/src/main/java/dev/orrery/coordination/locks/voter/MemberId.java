package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import io.microraft.RaftEndpoint;
import java.util.Collection;
import java.util.List;

/**
 * A voter with one particular log. Raft knows seats and not names, so a host that has lost its log, and with it the
 * memory of its votes, is a stranger to the others.
 */
record MemberId(String name, long id) implements RaftEndpoint {
    @Override
    public Object getId() {
        return name;
    }

    static void write(RaftEndpoint endpoint, ByteWriter out) {
        MemberId seat = (MemberId) endpoint;
        out.text(seat.name).fixed64(seat.id);
    }

    static void writeAll(Collection<RaftEndpoint> members, ByteWriter out) {
        out.list(OddGroups.seats(members), MemberId::write);
    }

    static MemberId read(ByteReader in) {
        return new MemberId(Names.readHost(in), in.fixed64());
    }

    static List<RaftEndpoint> readAll(ByteReader in) {
        return in.list(MemberId::read);
    }

    static List<String> names(Collection<RaftEndpoint> seats) {
        return OddGroups.seats(seats).stream()
                .map(seat -> ((MemberId) seat).name)
                .sorted()
                .toList();
    }
}
