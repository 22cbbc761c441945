package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteReader;
import dev.orrery.base.Names;
import dev.orrery.protocol.services.DurableLog;
import java.util.List;
import java.util.Optional;

/** Reads the first record of a {@link Journal}, which names the voter, without loading MicroRaft. */
public final class VoterLogHeader {
    private VoterLogHeader() {}

    public static Optional<String> hostOf(List<byte[]> batches) {
        return batches.stream().findFirst().map(ByteReader::new).map(in -> {
            if (in.u8() == DurableLog.FORMAT_1_BATCH) {
                in.u8();
            }
            return Names.readHost(in);
        });
    }
}
