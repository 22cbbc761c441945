package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import io.microraft.RaftEndpoint;
import java.util.List;

/**
 * The first members of a group of voters, and what else they agreed on when they first met. It never changes.
 *
 * @param group tells this group from any other that the same hosts have formed
 * @param fenceFloor a claim's fence is this plus its index in the log
 */
record BootstrapConfig(long group, long fenceFloor, List<RaftEndpoint> founders) {
    void write(ByteWriter out) {
        out.fixed64(group).varint(fenceFloor).list(founders, MemberId::write);
    }

    static BootstrapConfig read(ByteReader in) {
        return new BootstrapConfig(in.fixed64(), in.varint(), MemberId.readAll(in));
    }
}
