package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.base.SerialNumbers;
import dev.orrery.protocol.transport.Address;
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
        return new KnownHost(
                Names.readHost(in), Address.read(in), SerialNumbers.read(in), in.oneOf(List.of(Status.values())));
    }
}
