package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.sql.fold.Ranking;
import dev.orrery.sql.fold.Tuples;
import java.util.Collections;
import java.util.List;

/** The rows of a query without aggregates. They are the one partial result of its one group, and each is its own key. */
record ListFormat(Ranking ranking) implements RowFormat {
    @Override
    public int readCount(ByteReader in) {
        boolean hasPartialResult = (in.u8() & 1) != 0;
        return hasPartialResult ? in.count() : 0;
    }

    @Override
    public void writeCount(int count, ByteWriter out) {
        out.bool(count > 0);
        if (count > 0) {
            out.varint(count);
        }
    }

    @Override
    public Value[] readKey(ByteReader in) {
        return Tuples.read(in, ranking.shape().fields().size());
    }

    @Override
    public void skipRest(ByteReader in) {}

    @Override
    public int compare(Value[] left, Value[] right) {
        return ranking.compare(left, right);
    }

    @Override
    public boolean isDistinct() {
        return ranking.shape().distinct();
    }

    @Override
    public void combine(List<ByteReader> tied, ByteWriter out) {
        Tuples.write(Collections.min(tied.stream().map(this::readKey).toList(), Tuples::byLook), out);
    }

    @Override
    public long limit() {
        return ranking.shape().limit();
    }
}
