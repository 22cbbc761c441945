package dev.orrery.protocol.fold;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.support.Serial;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;

/**
 * A host of a mesh, as another remembers it across a restart.
 *
 * @param version of the last word about it
 */
public record KnownHost(String name, Address address, long version, Status status) {
    /** The order is part of the stored format. */
    public enum Status {
        MEMBER,
        LEFT,
        FORGOTTEN
    }

    void write(ByteWriter out) {
        address.write(out.text(name));
        out.varint(version).varint(status.ordinal());
    }

    static KnownHost read(ByteReader in) {
        return new KnownHost(Names.readHost(in), Address.read(in), Serial.read(in), in.oneOf(List.of(Status.values())));
    }
}
