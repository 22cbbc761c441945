package dev.orrery.bench.fuzz;

import dev.orrery.sql.Limits;
import dev.orrery.sql.Query;
import dev.orrery.sql.State;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The input's first byte chooses a query. If the rest decodes as its state, that is safe to merge, send on and finish. */
final class SqlStateTarget implements Target {
    private final List<Query> queries = SqlTarget.FOLDS.stream()
            .map(sql -> Query.compile(sql, Limits.STANDING))
            .toList();
    private final List<State> honest =
            queries.stream().map(query -> query.merge(SqlTarget.lift(query))).toList();

    @Override
    public List<byte[]> seeds() {
        return IntStream.range(0, queries.size())
                .mapToObj(i -> new ByteWriter()
                        .u8(i)
                        .raw(queries.get(i).encode(honest.get(i)))
                        .toByteArray())
                .toList();
    }

    @Override
    public boolean accepts(byte[] input) {
        if (input.length == 0) {
            return false;
        }
        int chosen = Byte.toUnsignedInt(input[0]) % queries.size();
        Query query = queries.get(chosen);
        State state;
        try {
            state = query.decode(Arrays.copyOfRange(input, 1, input.length));
        } catch (MalformedException refused) {
            return false;
        }
        State merged = query.merge(List.of(state, honest.get(chosen)));
        query.encode(merged);
        SqlTarget.finish(query, merged);
        return SqlTarget.finish(query, state);
    }
}
