package dev.orrery.coordination.locks.voter;

import dev.orrery.protocol.Names;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import io.microraft.RaftEndpoint;
import java.util.Collection;
import java.util.List;

/**
 * A voter with one particular log. Raft knows seats and not names, so a host that has lost its log, and with it the
 * memory of its votes, is a stranger to the others.
 */
record Seat(String name, long id) implements RaftEndpoint {
    @Override
    public Object getId() {
        return name;
    }

    static void write(RaftEndpoint endpoint, ByteWriter out) {
        Seat seat = (Seat) endpoint;
        out.text(seat.name).fixed64(seat.id);
    }

    static void writeAll(Collection<RaftEndpoint> members, ByteWriter out) {
        out.list(OddGroups.seats(members), Seat::write);
    }

    static Seat read(ByteReader in) {
        return new Seat(Names.readHost(in), in.fixed64());
    }

    static List<RaftEndpoint> readAll(ByteReader in) {
        return in.list(Seat::read);
    }

    static List<String> names(Collection<RaftEndpoint> seats) {
        return OddGroups.seats(seats).stream()
                .map(seat -> ((Seat) seat).name)
                .sorted()
                .toList();
    }
}
