package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.List;

/**
 * How an encoded state lists its rows or groups: a count, and then each in order, its key first. Both are called rows
 * here. It lets states be searched and merged without decoding them whole.
 */
interface RowFormat {
    int readCount(ByteReader in);

    void writeCount(int count, ByteWriter out);

    Value[] readKey(ByteReader in);

    /** Checks and passes over what follows a key in its row. */
    void skipRest(ByteReader in);

    int compare(Value[] left, Value[] right);

    /** Whether rows with equal keys become one. */
    boolean isDistinct();

    /** Writes the one row that replaces some with equal keys. */
    void combine(List<ByteReader> tied, ByteWriter out);

    /** How many of the first rows a merge keeps. */
    long limit();
}
