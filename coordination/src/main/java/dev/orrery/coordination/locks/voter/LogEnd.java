package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;

/** The term and index of a log's last entry. */
record LogEnd(int term, long index) {
    static final LogEnd EMPTY = new LogEnd(0, 0);

    /** By Raft's rule for which of two logs is more up to date. */
    boolean isBehind(LogEnd other) {
        return term != other.term ? term < other.term : index < other.index;
    }

    ByteWriter write(ByteWriter out) {
        return out.varint(term).varint(index);
    }

    static LogEnd read(ByteReader in) {
        return new LogEnd(RaftCodec.number(in), in.varint());
    }
}
