package dev.orrery.sql.plan;

import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.Result;
import dev.orrery.sql.SqlException;
import dev.orrery.sql.State;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.OutOfSteps;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The life of a query's states, and the limits on them. A state that passes one fails, and so does any that it joins. */
public final class States {
    private static final int FAILED = 1 << Remarks.FAILED_FLAG;
    private static final int FINISH_STEPS_PER_BYTE = 4;
    private static final List<Limit> LIMITS = List.of(Limit.values());

    private enum Limit {
        STEPS,
        ROWS,
        BYTES
    }

    /** {@code host} is the one that ran out of steps, if one did. */
    private record Failed(Limit limit, String host, long work) implements State {
        Failed earliest(Failed other) {
            int order = limit == other.limit ? host.compareTo(other.host) : limit.compareTo(other.limit);
            return order <= 0 ? this : other;
        }
    }

    /** {@code sizeBound} is at least the encoded size, so most merges need not encode to know that they fit. */
    private record Partial(List<Groups.Group> groups, Remarks remarks, long sizeBound, long work) implements State {}

    private final Plan plan;
    private final Limits limits;

    public States(Plan plan, Limits limits) {
        this.plan = plan;
        this.limits = limits;
    }

    public State lift(Host host) {
        Context context = new Context(Context.HOST_STEPS);
        try {
            Remarks.Builder remarks = new Remarks.Builder();
            List<Groups.Group> groups = plan.lifter.lift(host, context, remarks);
            return measured(groups, remarks.build(host, context.misfits()), context.spent());
        } catch (OutOfSteps e) {
            return new Failed(Limit.STEPS, Tally.shortName(host.get("name").display()), Context.HOST_STEPS);
        }
    }

    public State merge(List<State> states) {
        List<List<Groups.Group>> groups = new ArrayList<>(states.size());
        List<Remarks> remarks = new ArrayList<>(states.size());
        long sizeBound = 0;
        Failed failed = null;
        for (State state : states) {
            if (state instanceof Partial partial) {
                groups.add(partial.groups);
                remarks.add(partial.remarks);
                sizeBound += partial.sizeBound;
            } else {
                failed = failed == null ? (Failed) state : failed.earliest((Failed) state);
            }
        }
        if (failed != null) {
            return new Failed(failed.limit, failed.host, 0);
        }
        List<Groups.Group> merged = plan.groups.merge(groups, limits.maxRows() + 1L);
        if (plan.groups.count(merged) > limits.maxRows()) {
            return new Failed(Limit.ROWS, "", 0);
        } else if (states.isEmpty() || sizeBound > limits.maxStateBytes()) {
            return measured(merged, Remarks.merge(remarks), 0);
        }
        return new Partial(merged, Remarks.merge(remarks), sizeBound, 0);
    }

    public Result finish(State state) {
        if (!(state instanceof Partial partial)) {
            throw new SqlException(describe((Failed) state), -1);
        }
        long budget = 2 * Context.HOST_STEPS + (long) FINISH_STEPS_PER_BYTE * limits.maxStateBytes();
        try {
            return plan.finisher.finish(partial.groups, partial.remarks, new Context(budget));
        } catch (OutOfSteps e) {
            throw new SqlException(
                    "finishing the answer takes more than the limit of " + grouped(budget)
                            + " steps; select less, or simplify the expressions",
                    -1);
        }
    }

    public byte[] encode(State state) {
        if (state instanceof Partial partial) {
            byte[] bytes = write(partial.groups, partial.remarks).toByteArray();
            return bytes.length <= limits.maxStateBytes() ? bytes : encode(new Failed(Limit.BYTES, "", 0));
        }
        Failed failed = (Failed) state;
        return new ByteWriter()
                .u8(FAILED)
                .varint(failed.limit.ordinal())
                .text(failed.host)
                .toByteArray();
    }

    public State decode(byte[] bytes) {
        if (bytes.length > limits.maxStateBytes()) {
            throw new MalformedException("a state is larger than its limit");
        }
        ByteReader in = new ByteReader(bytes);
        State state;
        if (bytes.length > 0 && (bytes[0] & FAILED) != 0) {
            in.upTo(FAILED);
            state = new Failed(in.oneOf(LIMITS), Tally.shortName(in.text()), 0);
        } else {
            Remarks remarks = Remarks.read(in, plan.layout);
            List<Groups.Group> groups = plan.groups.read(in);
            if (plan.groups.count(groups) > limits.maxRows()) {
                throw new MalformedException("a state has more rows than its limit");
            }
            state = new Partial(groups, remarks, bytes.length, 0);
        }
        in.end();
        return state;
    }

    private State measured(List<Groups.Group> groups, Remarks remarks, long work) {
        int size = write(groups, remarks).size();
        return size > limits.maxStateBytes()
                ? new Failed(Limit.BYTES, "", work)
                : new Partial(groups, remarks, size, work);
    }

    private ByteWriter write(List<Groups.Group> groups, Remarks remarks) {
        ByteWriter out = new ByteWriter();
        remarks.write(out, plan.layout);
        plan.groups.write(groups, out);
        return out;
    }

    private String describe(Failed failed) {
        return switch (failed.limit) {
            case STEPS ->
                "the query takes more than the limit of " + grouped(Context.HOST_STEPS) + " steps at " + failed.host
                        + "; simplify its patterns, or apply them to shorter values";
            case ROWS ->
                "the query has more than the limit of " + grouped(limits.maxRows())
                        + (plan.groups.listsRows()
                                ? " rows; add a LIMIT or a WHERE clause, or aggregate"
                                : " groups; add a WHERE clause, or group by something coarser (LIMIT and HAVING apply only afterwards)");
            case BYTES ->
                "the query's state is larger than the limit of " + size(limits.maxStateBytes())
                        + "; select fewer rows or smaller values, or use approx_count_distinct or a top-n aggregate";
        };
    }

    private static String size(int bytes) {
        if (bytes % (1 << 20) == 0) {
            return (bytes >> 20) + " MiB";
        }
        return bytes % (1 << 10) == 0 ? (bytes >> 10) + " KiB" : grouped(bytes) + " bytes";
    }

    private static String grouped(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }
}
