package dev.orrery.sql.plan;

import dev.orrery.api.SqlException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.State;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.OutOfSteps;
import dev.orrery.sql.eval.SubqueryTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Creates, merges, encodes and finishes a block's states, and enforces their limits. A state that exceeds a limit
 * becomes a failed state, and so does any state that it is merged into.
 */
final class States {
    private static final int FAILED = 1 << WarningData.FAILED_FLAG;
    /** In the order in which a merge prefers to report them. */
    enum Limit {
        STEPS(0),
        ROWS(1),
        BYTES(2);

        private final int number;

        Limit(int number) {
            this.number = number;
        }

        private static Limit read(ByteReader in) {
            long number = in.varint();
            return Stream.of(values())
                    .filter(limit -> limit.number == number)
                    .findFirst()
                    .orElseThrow(() -> new MalformedException("a state failed for an unknown reason"));
        }
    }

    /** {@code host} is the one that ran out of steps, if one did. */
    private record Failed(Limit limit, String host, long work) implements State {
        Failed earliest(Failed other) {
            int order = limit == other.limit ? host.compareTo(other.host) : limit.compareTo(other.limit);
            return order <= 0 ? this : other;
        }
    }

    /** {@code sizeBound} is at least the encoded size, so most merges need not encode to know that they fit. {@code bytes} is the encoding, if it had to be made to find that size. */
    private record Partial(
            List<Groups.Group> groups, WarningData warningData, long sizeBound, byte @Nullable [] bytes, long work)
            implements State {}

    private final Plan plan;
    private final Limits limits;

    States(Plan plan, Limits limits) {
        this.plan = plan;
        this.limits = limits;
    }

    /** An upper bound on the state's size in bytes, beyond the size of a state that failed for being too large. */
    static long sizeBound(State state) {
        return state instanceof Partial partial ? partial.sizeBound : 4L * ((Failed) state).host.length();
    }

    /** The state with its exact size, or failed if that is more than the room. */
    State within(State state, long room) {
        State exact = state instanceof Partial partial ? measured(partial.groups, partial.warningData, 0) : state;
        return sizeBound(exact) > room ? new Failed(Limit.BYTES, "", 0) : exact;
    }

    State lift(Host host, Context context) {
        try {
            WarningData.Builder remarks = new WarningData.Builder();
            List<Groups.Group> groups = plan.lifter.lift(host, context, remarks);
            if (plan.groups.count(groups) > limits.maxRows()) {
                return new Failed(Limit.ROWS, "", context.spent());
            }
            return measured(groups, remarks.build(host, context.invalidValues()), context.spent());
        } catch (OutOfSteps e) {
            return new Failed(Limit.STEPS, HostCount.shortName(host.get("name").display()), Context.HOST_STEPS);
        }
    }

    State merge(List<State> states) {
        List<List<Groups.Group>> groups = new ArrayList<>(states.size());
        List<WarningData> remarks = new ArrayList<>(states.size());
        long sizeBound = 0;
        Failed failed = null;
        for (State state : states) {
            if (state instanceof Partial partial) {
                groups.add(partial.groups);
                remarks.add(partial.warningData);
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
            return measured(merged, WarningData.merge(remarks), 0);
        }
        return new Partial(merged, WarningData.merge(remarks), sizeBound, null, 0);
    }

    SubqueryTable finish(State state, Context context, Set<String> warnings) {
        if (!(state instanceof Partial partial)) {
            throw new SqlException(describe((Failed) state), -1);
        } else if (!plan.layout.outer() && plan.finisher.readsHosts()) {
            return plan.finisher.finish(partial.groups, partial.warningData, context, warnings);
        }
        WarningData.Builder remarks = new WarningData.Builder();
        List<Groups.Group> rest = plan.lifter.liftRest(partial.warningData.matched(), context, remarks);
        List<Groups.Group> all = plan.groups.merge(List.of(partial.groups, rest), Long.MAX_VALUE);
        if (plan.groups.count(all) > limits.maxRows()) {
            throw new SqlException(describe(new Failed(Limit.ROWS, "", 0)), -1);
        }
        WarningData merged =
                WarningData.merge(List.of(partial.warningData, remarks.build(null, context.invalidValues())));
        return plan.finisher.finish(all, merged, context, warnings);
    }

    /** Why the state failed, if it did. */
    Optional<String> failure(@Nullable State state) {
        return state instanceof Failed failed ? Optional.of(describe(failed)) : Optional.empty();
    }

    byte[] encode(State state) {
        if (state instanceof Partial partial) {
            byte[] bytes = partial.bytes == null
                    ? write(partial.groups, partial.warningData, new ByteWriter((int) partial.sizeBound))
                            .toByteArray()
                    : partial.bytes.clone();
            return bytes.length <= limits.maxStateBytes() ? bytes : encode(new Failed(Limit.BYTES, "", 0));
        }
        Failed failed = (Failed) state;
        return new ByteWriter()
                .u8(FAILED)
                .varint(failed.limit.number)
                .text(failed.host)
                .toByteArray();
    }

    State decode(byte[] bytes) {
        if (bytes.length > limits.maxStateBytes()) {
            throw new MalformedException("a state is larger than its limit");
        }
        ByteReader in = new ByteReader(bytes);
        if (isFailed(bytes)) {
            // What follows is for Overflow to read.
            return readFailed(in);
        }
        WarningData warningData = readWarningData(in);
        List<Groups.Group> groups = plan.groups.read(in);
        if (plan.groups.count(groups) > limits.maxRows()) {
            throw new MalformedException("a state has more rows than its limit");
        }
        in.end();
        return new Partial(groups, warningData, bytes.length, null, 0);
    }

    static State failed(Limit limit) {
        return new Failed(limit, "", 0);
    }

    static boolean isFailed(byte[] bytes) {
        return bytes.length > 0 && (bytes[0] & FAILED) != 0;
    }

    static State readFailed(ByteReader in) {
        in.upTo(FAILED);
        return new Failed(Limit.read(in), HostCount.shortName(in.text()), 0);
    }

    /** Reads what comes before the groups in a state that has not failed. */
    WarningData readWarningData(ByteReader in) {
        return WarningData.read(in, plan.layout);
    }

    void writeWarningData(WarningData warningData, ByteWriter out) {
        warningData.write(out, plan.layout);
    }

    @Nullable
    RowFormat rowFormat() {
        return plan.groups.rowFormat();
    }

    Limits limits() {
        return limits;
    }

    private State measured(List<Groups.Group> groups, WarningData warningData, long work) {
        ByteWriter out = write(groups, warningData, new ByteWriter());
        return out.size() > limits.maxStateBytes()
                ? new Failed(Limit.BYTES, "", work)
                : new Partial(groups, warningData, out.size(), out.toByteArray(), work);
    }

    private ByteWriter write(List<Groups.Group> groups, WarningData warningData, ByteWriter out) {
        warningData.write(out, plan.layout);
        plan.groups.write(groups, out);
        return out;
    }

    private String describe(Failed failed) {
        return switch (failed.limit) {
            case STEPS ->
                "the query takes more than the limit of " + grouped(Context.HOST_STEPS) + " steps at " + failed.host
                        + "; use simpler patterns, shorter values or shorter lists";
            case ROWS ->
                "the query has more than the limit of " + grouped(limits.maxRows())
                        + (plan.groups.listsRows()
                                ? " rows; add a LIMIT or a WHERE clause, or aggregate"
                                : " groups; add a WHERE clause, or group by something coarser (LIMIT and HAVING apply only afterwards)");
            case BYTES ->
                "the query's state is larger than the limit of " + size(limits.maxStateBytes())
                        + "; select fewer rows or smaller values, or use approx_count_distinct, approx_quantile or a top-n aggregate";
        };
    }

    private static String size(int bytes) {
        if (bytes % (1 << 20) == 0) {
            return (bytes >> 20) + " MiB";
        }
        return bytes % (1 << 10) == 0 ? (bytes >> 10) + " KiB" : grouped(bytes) + " bytes";
    }

    static String grouped(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }
}
