package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.base.MemoryMeter;
import dev.orrery.sql.HeapSize;
import dev.orrery.sql.Host;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.Eval;
import dev.orrery.sql.eval.InvalidValue;
import dev.orrery.sql.eval.Order;
import dev.orrery.sql.fold.Fold;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Evaluates a query at one host. This is called lifting: it turns the host's row into a state that can be merged. */
final class Lifter {
    /** How a host computes one aggregate's input. The warning names {@code site} if the fold refuses that input. */
    record Step(Fold<?> fold, Eval filter, List<Eval> inputs, List<Ranked> ranked, int site) {}

    /** One of a step's inputs, and its index in {@link Layout#ranked}. */
    record Ranked(int input, int index) {}

    /**
     * The steps charged, when a host makes several rows, for making and merging each row and each of its aggregates.
     */
    private static final int ROW_STEPS = 192;

    private static final int AGGREGATE_STEPS = 64;

    private final Layout layout;
    private final Stages stages;
    private final Eval where;
    private final List<Eval> keys;
    private final List<Step> steps;
    private final Groups groups;

    /** Whether the state is a list of rows whose last sort key is the row's number at its host. */
    private final boolean numbered;

    Lifter(
            Layout layout,
            Stages stages,
            Eval where,
            List<Eval> keys,
            List<Step> steps,
            Groups groups,
            boolean numbered) {
        this.layout = layout;
        this.stages = stages;
        this.where = where;
        this.keys = List.copyOf(keys);
        this.steps = List.copyOf(steps);
        this.groups = groups;
        this.numbered = numbered;
    }

    boolean matches(Host host, Context context) {
        context.start(read(host, new WarningData.Builder()));
        return where.in(context) == Value.Bool.TRUE;
    }

    /** The host's groups: with no joins, one, or none if WHERE leaves it out. */
    List<Groups.Group> lift(Host host, Context context, WarningData.Builder remarks) {
        Value[] row = read(host, remarks);
        context.start(row);
        if (stages.isEmpty() && where.in(context) != Value.Bool.TRUE) {
            return List.of();
        }
        for (Layout.Star star : layout.stars()) {
            row[star.slot()] = allColumns(host, star, context);
        }
        return stages.isEmpty()
                ? List.of(group(context, remarks, 0))
                : expand(row, remarks.matched(), false, context, remarks);
    }

    /** The groups of the rows that come from no host: all of them if the SELECT reads none, else those not matched. */
    List<Groups.Group> liftRest(BitSet matched, Context context, WarningData.Builder remarks) {
        Value[] row = new Value[layout.width()];
        Arrays.fill(row, Value.NULL);
        context.start(row);
        return expand(row, matched, true, context, remarks);
    }

    private List<Groups.Group> expand(
            Value[] row, BitSet matched, boolean hostless, Context context, WarningData.Builder remarks) {
        List<List<Groups.Group>> rows = new ArrayList<>();
        stages.run(context, row, matched, hostless, () -> {
            if (where.in(context) == Value.Bool.TRUE) {
                context.spend(ROW_STEPS + (long) AGGREGATE_STEPS * steps.size());
                rows.add(List.of(group(context, remarks, rows.size())));
            }
        });
        List<Groups.Group> merged = groups.merge(
                keys.isEmpty() ? rows : RoughSort.of(rows, one -> one.get(0).key()[0]), Long.MAX_VALUE);
        if (numbered) {
            groups.numberAmongTies(merged);
        }
        return merged;
    }

    /** The group of one row, which is to be sorted with so many others. */
    private Groups.Group group(Context context, WarningData.Builder remarks, int others) {
        MemoryMeter.charge(MemoryMeter.OBJECT_BYTES * (3 + 2L * steps.size() + keys.size()));
        @Nullable Object[] partials = new Object[steps.size()];
        for (int i = 0; i < partials.length; i++) {
            Step step = steps.get(i);
            if (step.filter.in(context) == Value.Bool.TRUE) {
                partials[i] = partial(step, evaluate(step.inputs, context, others), context, remarks);
            }
        }
        return new Groups.Group(evaluate(keys, context, others), partials);
    }

    private Value[] read(Host host, WarningData.Builder remarks) {
        Value[] row = new Value[layout.width()];
        for (Layout.Column column : layout.columns()) {
            row[column.slot()] = host.get(column.name());
            remarks.flag(row[column.slot()].isNull() ? column.lacksFlag() : column.hasFlag());
        }
        return row;
    }

    private static Value allColumns(Host host, Layout.Star star, Context context) {
        Map<String, Value> fields = new TreeMap<>();
        for (String column : host.columns()) {
            context.spend(column.length());
            MemoryMeter.charge(HeapSize.FIELD_BYTES);
            Value value = star.excluded().contains(column) ? Value.NULL : host.get(column);
            if (!value.isNull()) {
                fields.put(column, context.admit(star.site(), value));
            }
        }
        return new Value.Obj(fields);
    }

    private @Nullable Object partial(Step step, Value[] input, Context context, WarningData.Builder remarks) {
        try {
            MemoryMeter.charge((long) MemoryMeter.OBJECT_BYTES * input.length);
            Object partial = step.fold.lift(input);
            for (Ranked ranked : partial == null ? List.<Ranked>of() : step.ranked) {
                remarks.rank(ranked.index, layout.ranked().get(ranked.index), Order.Rank.of(input[ranked.input]));
            }
            return partial;
        } catch (InvalidValue invalid) {
            context.leaveOut(step.site, invalid);
            return null;
        }
    }

    private static Value[] evaluate(List<Eval> evals, Context context, int others) {
        Value[] values = new Value[evals.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = context.spendOn(evals.get(i).in(context));
            if (others > 0) {
                context.spendOnSorting(values[i], others);
            }
        }
        return values;
    }
}
