package dev.orrery.protocol.fold;

import dev.orrery.protocol.link.Address;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;

/**
 * What a host remembers of its cluster across a restart.
 *
 * @param peers addresses to look for it at
 * @param hosts how many it had, live and failed, so that a host that restarts alone knows what it lacks
 */
public record Acquaintance(List<Address> peers, long hosts) {
    public static final Acquaintance NONE = new Acquaintance(List.of(), 0);

    public void write(ByteWriter out) {
        out.list(peers, Address::write).varint(hosts);
    }

    public static Acquaintance read(ByteReader in) {
        return new Acquaintance(in.list(Address::read), in.upTo(Integer.MAX_VALUE));
    }
}
