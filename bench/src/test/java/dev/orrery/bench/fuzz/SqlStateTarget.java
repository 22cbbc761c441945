package dev.orrery.bench.fuzz;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.Limits;
import dev.orrery.sql.State;
import dev.orrery.sql.plan.Bindings;
import dev.orrery.sql.plan.Pass;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The input's first byte chooses a query. If the rest decodes as its state, that is safe to merge, send on and finish;
 * and if as the bindings of a pass, hosts can lift with them.
 */
final class SqlStateTarget implements Target {
    private final List<Query> queries = SqlTarget.FOLDS.stream()
            .map(sql -> Query.compile(sql, Limits.STANDING))
            .toList();
    private final List<State> honest =
            queries.stream().map(query -> query.merge(SqlTarget.lift(query))).toList();

    @Override
    public List<byte[]> seeds() {
        List<byte[]> seeds = new ArrayList<>();
        for (int i = 0; i < queries.size(); i++) {
            seeds.add(new ByteWriter()
                    .u8(i)
                    .raw(queries.get(i).encode(honest.get(i)))
                    .toByteArray());
            Pass first = queries.get(i).firstPass();
            if (!first.isLast()) {
                seeds.add(new ByteWriter()
                        .u8(i)
                        .raw(first.next(fold(first)).bindings())
                        .toByteArray());
            }
        }
        return seeds;
    }

    @Override
    public boolean accepts(byte[] input) {
        if (input.length == 0) {
            return false;
        }
        int chosen = Byte.toUnsignedInt(input[0]) % queries.size();
        Query query = queries.get(chosen);
        byte[] rest = Arrays.copyOfRange(input, 1, input.length);
        State state;
        try {
            state = query.decode(rest);
        } catch (MalformedException refused) {
            return bindsAPass(query, rest);
        }
        State merged = query.merge(List.of(state, honest.get(chosen)));
        query.encode(merged);
        SqlTarget.finish(query, merged);
        Bindings bindings = query.bindings(merged);
        SqlTarget.HOSTS.forEach(host -> query.encode(query.lift(host, bindings)));
        return SqlTarget.finish(query, state);
    }

    private static boolean bindsAPass(Query query, byte[] bindings) {
        Pass pass;
        try {
            pass = query.pass(bindings);
        } catch (MalformedException refused) {
            return false;
        }
        pass.decode(pass.encode(fold(pass)));
        return bindings.length > 0;
    }

    private static State fold(Pass pass) {
        return pass.merge(SqlTarget.HOSTS.stream().map(pass::lift).toList());
    }
}
