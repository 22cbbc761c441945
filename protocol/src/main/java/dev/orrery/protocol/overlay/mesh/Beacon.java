package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.host.NodeConfig;

/**
 * The only message on an idle link. It shows that the sender is alive and hears the receiver, and it carries the
 * sender's export (the values that it shares) for the election.
 *
 * @param generation rises whenever the sender restarts the link
 * @param echo the receiver's generation as the sender last heard it; 0 if it has not
 * @param names whether the sender names the receiver as a neighbour
 * @param urgent whether it wants a beacon back at once
 * @param failureTimeoutMillis the sender's; the default takes no bytes
 * @param clock the low 16 bits of the sender's time
 * @param clockEcho the receiver's last {@code clock}, plus the time for which the sender has held it
 * @param baseHeld the number of the receiver's {@link Patch} base that the sender holds
 */
record Beacon(
        long generation,
        long echo,
        long sequence,
        boolean names,
        boolean urgent,
        double cost,
        long failureTimeoutMillis,
        int clock,
        int clockEcho,
        Checksums checksums,
        long baseHeld,
        Patch export) {
    static final int CLOCK_MASK = 0xFFFF;

    /** Longer measurements are ignored, since the clock may have wrapped around. */
    static final int MAX_ROUND_TRIP_MILLIS = 10_000;

    /**
     * What the receiver should hold, so that any difference is found and repaired.
     *
     * @param updates how many updates it has acknowledged
     * @param linkState the hash of the {@link LinkState} that they add up to
     * @param tables the hash of the catalog and the member list
     * @param lagMillis for how long news for the receiver has been stuck on its way; 0 if none is
     */
    record Checksums(long updates, int linkState, int tables, int lagMillis) {}

    void write(ByteWriter out) {
        out.varint(generation).varint(echo).varint(sequence);
        boolean hasTimeout = failureTimeoutMillis != NodeConfig.DEFAULT_FAILURE_TIMEOUT_MILLIS;
        out.u8((names ? 1 : 0) | (urgent ? 2 : 0) | (cost == Mesh.NO_COST ? 0 : 4) | (hasTimeout ? 8 : 0));
        if (cost != Mesh.NO_COST) {
            out.real(cost);
        }
        if (hasTimeout) {
            out.varint(failureTimeoutMillis);
        }
        out.fixed32(clock << 16 | clockEcho);
        out.varint(checksums.updates)
                .fixed32(checksums.linkState)
                .fixed32(checksums.tables)
                .varint(checksums.lagMillis);
        export.write(out.varint(baseHeld));
    }

    static Beacon read(ByteReader in) {
        long generation = in.varint();
        long echo = in.varint();
        long sequence = in.varint();
        int flags = in.u8();
        double cost = (flags & 4) == 0 ? Mesh.NO_COST : in.real();
        if (!NamedNeighbors.isCost(cost)) {
            throw new MalformedException("a link's cost is out of range");
        }
        long failureTimeoutMillis = (flags & 8) == 0
                ? NodeConfig.DEFAULT_FAILURE_TIMEOUT_MILLIS
                : in.upTo((int) NodeConfig.MAX_FAILURE_TIMEOUT_MILLIS);
        int clocks = in.fixed32();
        return new Beacon(
                generation,
                echo,
                sequence,
                (flags & 1) != 0,
                (flags & 2) != 0,
                cost,
                failureTimeoutMillis,
                clocks >>> 16,
                clocks & CLOCK_MASK,
                new Checksums(in.varint(), in.fixed32(), in.fixed32(), in.upTo(Integer.MAX_VALUE)),
                in.varint(),
                Patch.read(in));
    }
}
