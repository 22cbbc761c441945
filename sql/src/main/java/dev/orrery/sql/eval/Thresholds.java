package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.sql.syntax.Expr;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A threshold is a side of a comparison that comes from a subquery and is the same at every host, such as the right of
 * {@code load > 2 * (SELECT avg(load) FROM hosts)}. A host's state depends only on whether the host is above or below
 * each threshold, which it records as a {@link Range}.
 */
public final class Thresholds {
    private static final int MAX = 8;
    private static final int NOTE_STEPS = 128;
    private static final Set<String> COMPARISONS = Set.of("=", "<>", "<", "<=", ">", ">=");

    private final Map<Expr, Integer> numbers = new HashMap<>();
    private final List<Eval> evals = new ArrayList<>();
    private final BitSet tables = new BitSet();

    /** Each threshold, by number. They read no row. */
    public List<Eval> evals() {
        return List.copyOf(evals);
    }

    /** The numbers of the tables that they read. */
    public BitSet tables() {
        return (BitSet) tables.clone();
    }

    /** Which argument of the call is a threshold, or -1. */
    int side(Expr call) {
        for (int side = 1; side >= 0 && COMPARISONS.contains(call.name()); side--) {
            Expr arg = call.arg(side);
            if ((evals.size() < MAX || numbers.containsKey(arg))
                    && arg.find(node -> node.isColumn() || node.kind() == Expr.Kind.PARAMETER) == null
                    && arg.find(node -> node.kind() == Expr.Kind.LOOKUP) != null) {
                return side;
            }
        }
        return -1;
    }

    /** Wraps the comparison so that it records its range. {@code read} holds the tables that the threshold reads. */
    Scalar noting(Scalar comparison, int side, Expr threshold, Eval eval, BitSet read) {
        tables.or(read);
        int number = numbers.computeIfAbsent(threshold, absent -> evals.size());
        if (number == evals.size()) {
            evals.add(eval);
        }
        Scalar.Body body = args -> {
            Context context = args.context();
            Value value = args.get(side);
            context.spend(NOTE_STEPS);
            Value subject = Times.isTime(value) ? Times.read(args.get(1 - side), context) : args.get(1 - side);
            context.narrow(number, Range.alike(subject, value));
            return subject.isNull() || value.isNull()
                    ? Value.NULL
                    : comparison.body().apply(args);
        };
        return Scalar.of(2, body).seeingNulls();
    }
}
