package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.Names;
import dev.orrery.base.SerialNumbers;
import dev.orrery.protocol.transport.Address;
import java.util.List;
import java.util.Map;

/**
 * A host of a mesh, as another host stores it across a restart. After a restart nobody is known to be present, so a
 * present host is stored as failed.
 *
 * @param version of its entry in the member list
 */
public record KnownHost(String name, Address address, long version, Status status) {
    /** A later status wins over an earlier one of the same version. */
    public enum Status {
        PRESENT,
        /** The leader's tree lacked it. It stays a member until it is forgotten. */
        FAILED,
        /** This and the next are kept for a time, so that an older entry cannot bring the host back. */
        LEFT,
        FORGOTTEN;

        /** On the wire. */
        public static final EnumCodes<Status> CODES =
                new EnumCodes<>(Map.of(0, PRESENT, 1, FAILED, 2, LEFT, 3, FORGOTTEN));

        public boolean isMember() {
            return this == PRESENT || this == FAILED;
        }
    }

    /** The order is part of the stored format. */
    private static final List<Status> STORED = List.of(Status.FAILED, Status.LEFT, Status.FORGOTTEN);

    public KnownHost {
        status = status.isMember() ? Status.FAILED : status;
    }

    void write(ByteWriter out) {
        address.write(out.text(name));
        out.varint(version).varint(STORED.indexOf(status));
    }

    static KnownHost read(ByteReader in) {
        return new KnownHost(Names.readHost(in), Address.read(in), SerialNumbers.read(in), in.oneOf(STORED));
    }
}
