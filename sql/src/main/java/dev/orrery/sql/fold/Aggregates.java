package dev.orrery.sql.fold;

import dev.orrery.api.Value;
import dev.orrery.sql.eval.Compiler;
import dev.orrery.sql.eval.Distributions;
import dev.orrery.sql.eval.Order;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.SortKey;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the fold for a call of an aggregate, and checks its arguments. */
public final class Aggregates {
    private static final Set<String> NAMES = Set.of(
            ("count count_if countif sum avg mean min max arg_min argmin min_by arg_max argmax max_by bool_and bool_or bit_and bit_or "
                            + "bit_xor stddev stddev_samp stddev_pop variance var_samp var_pop list array_agg string_agg group_concat listagg "
                            + "first any_value approx_count_distinct approx_quantile median quantile quantile_disc quantile_cont "
                            + "percentile_disc percentile_cont mode histogram ranks: counts:")
                    .split(" "));

    /**
     * The aggregates that build a distribution, which only {@link #derived} can call. One keeps only the type that
     * ranks first, and the other keeps every type.
     */
    private static final String RANKS = "ranks:";

    private static final String COUNTS = "counts:";
    private static final int MAX_TOP = 1_000_000;
    private static final long MAX_SEPARATOR_LENGTH = 64;

    private final SqlText text;
    private final Compiler compiler;
    private final Expr call;
    private final List<SortKey> ties;
    private final List<Expr> args = new ArrayList<>();
    private final List<SortKey> order = new ArrayList<>();
    private boolean distinct;
    private @Nullable Expr filter;

    private Aggregates(SqlText text, Compiler compiler, Expr call, List<SortKey> ties) {
        this.ties = ties;
        this.text = text;
        this.compiler = compiler;
        this.call = call;
        for (Expr arg : call.args()) {
            if (arg.kind() != Expr.Kind.MODIFIER) {
                args.add(arg);
            } else if (arg.name().equals(Expr.DISTINCT)) {
                distinct = true;
            } else if (arg.name().equals(Expr.FILTER)) {
                filter = arg.arg(0);
            } else {
                order.add(SortKey.fromModifier(arg));
            }
        }
    }

    public static boolean isAggregate(Expr expr) {
        return expr.kind() == Expr.Kind.CALL && NAMES.contains(expr.name());
    }

    /** {@code ties} orders the rows that the call's own ORDER BY does not. */
    public static Aggregate of(Expr call, SqlText text, Compiler compiler, List<SortKey> ties) {
        return new Aggregates(text, compiler, call, ties).choose();
    }

    /**
     * The call as a function of a distribution, so that all the quantiles of one input share a state. Null if it has a
     * fold of its own.
     */
    public static @Nullable Expr derived(Expr call, SqlText text, Compiler compiler) {
        Aggregates parsed = new Aggregates(text, compiler, call, List.of());
        return switch (call.name()) {
            case "median" -> parsed.quantile(Distributions.MEDIAN);
            case "quantile", "quantile_disc", "percentile_disc" -> parsed.quantile(Distributions.DISCRETE);
            case "quantile_cont", "percentile_cont" -> parsed.quantile(Distributions.CONTINUOUS);
            case "mode" -> parsed.counted(Distributions.MODE, 1);
            case "histogram" -> parsed.counted(Distributions.HISTOGRAM, 2);
            default -> null;
        };
    }

    private Expr quantile(String function) {
        boolean median = function.equals(Distributions.MEDIAN);
        arity(median ? 1 : 2, median ? 1 : 2);
        boolean descending = order.size() == 1
                && order.get(0).descending()
                && order.get(0).expr().equals(args.get(0));
        if (!descending) {
            refuseOrder();
        }
        Value fractions = median ? new Value.Real(0.5) : fractions();
        return call.call(
                function, distribution(RANKS, args.get(0)), literal(fractions), literal(Value.Bool.of(descending)));
    }

    private Expr counted(String function, int maxArgs) {
        arity(1, maxArgs);
        refuseOrder();
        if (args.size() == 1) {
            return call.call(function, distribution(COUNTS, args.get(0)));
        } else if (distinct) {
            throw text.error(
                    call, "a histogram with bounds does not take DISTINCT", "use a subquery with SELECT DISTINCT");
        }
        Expr bin = args.get(0).call(Distributions.BIN, args.get(0), args.get(1));
        return call.call(function, distribution(COUNTS, bin), args.get(1));
    }

    private Expr distribution(String name, Expr input) {
        Stream<Expr> modifiers = call.args().stream()
                .filter(arg -> arg.is(Expr.Kind.MODIFIER, Expr.DISTINCT) || arg.is(Expr.Kind.MODIFIER, Expr.FILTER));
        return call.call(name, Stream.concat(Stream.of(input), modifiers).toArray(Expr[]::new));
    }

    private Expr literal(Value value) {
        return Expr.leaf(Expr.Kind.LITERAL, "", value, call.start(), call.end());
    }

    private Aggregate choose() {
        String name = call.name();
        return switch (name) {
            case "count" -> plain(new Count(), distinct ? 1 : 0, 1);
            case "count_if", "countif" -> countIf();
            case "sum" ->
                args.size() == 1 && Compiler.isPredicate(args.get(0)) ? countIf() : plain(new Sum(false), 1, 1);
            case "avg", "mean" -> average();
            case "min", "max" -> extreme(name.equals("max"));
            case "arg_min", "argmin", "min_by" -> argExtreme(false);
            case "arg_max", "argmax", "max_by" -> argExtreme(true);
            case "bool_and", "bool_or", "bit_and", "bit_or", "bit_xor" -> plain(new Bits(name), 1, 1);
            case "list", "array_agg" -> ordered(1, Long.MAX_VALUE, tuple -> true, Aggregates::firstFields);
            case "string_agg", "group_concat", "listagg" -> joined();
            case "first" -> ordered(1, 1, tuple -> true, tuples -> tuples.get(0)[0]);
            case "any_value" -> ordered(1, 1, tuple -> !tuple[0].isNull(), tuples -> tuples.get(0)[0]);
            case "approx_count_distinct" -> plain(new DistinctSketch(), 1, 1);
            case "approx_quantile" -> plain(new QuantileSketch(fractions()), 2, 2);
            case RANKS -> new Aggregate(new Frequencies(true, distinct), args, args, filter);
            case COUNTS -> new Aggregate(new Frequencies(false, distinct), args, List.of(), filter);
            default -> plain(new Variance(name), 1, 1);
        };
    }

    /** An aggregate of its first argument, in which order plays no part. */
    private <P> Aggregate plain(Fold<P> fold, int minArgs, int maxArgs) {
        arity(minArgs, maxArgs);
        refuseOrder();
        List<Expr> inputs = List.copyOf(args.subList(0, Math.min(1, args.size())));
        if (!distinct) {
            return new Aggregate(fold, inputs, List.of(), filter);
        }
        Function<List<Value[]>, Value> result =
                tuples -> fold.finish(fold.merge(tuples.stream().map(fold::lift).toList()));
        Ranking.Shape shape = Ranking.Shape.of(inputs, List.of(), ties, true, Long.MAX_VALUE);
        return new Aggregate(
                new Ranking(shape, tuple -> fold.lift(tuple) != null, result, fold.empty()), inputs, List.of(), filter);
    }

    private Aggregate average() {
        Aggregate plain = plain(new Sum(true), 1, 1);
        return new Aggregate(plain.fold(), plain.inputs(), plain.inputs(), filter);
    }

    private Aggregate countIf() {
        arity(1, 1);
        args.set(0, call.call("::bigint", call.call("::boolean", args.get(0))));
        return plain(new Sum(false), 1, 1);
    }

    private Aggregate extreme(boolean greatest) {
        arity(1, 2);
        refuseOrder();
        List<Expr> value = List.of(args.get(0));
        if (args.size() == 1) {
            return new Aggregate(new Extreme(greatest), value, value, filter);
        }
        // Equal values are interchangeable, so no tie-break by host name is needed.
        List<Tuples.Key> key = List.of(new Tuples.Key(0, greatest, false));
        Ranking.Shape shape = new Ranking.Shape(value, key, distinct, top(args.get(1)));
        Ranking fold = new Ranking(
                shape, tuple -> !tuple[0].isNull(), tuples -> firstFields(ofBestType(tuples, 0)), Value.NULL);
        return new Aggregate(fold, value, value, filter);
    }

    private Aggregate argExtreme(boolean greatest) {
        arity(2, 3);
        if (distinct) {
            throw text.error(call, call.name() + " does not take DISTINCT", "apply list_distinct to its result");
        }
        boolean single = args.size() == 2;
        order.add(0, new SortKey(args.get(1), greatest, false));
        Ranking.Shape shape = Ranking.Shape.of(List.of(args.get(0)), order, ties, false, single ? 1 : top(args.get(2)));
        int key = shape.keys().get(0).field();
        Function<List<Value[]>, Value> result =
                tuples -> single ? tuples.get(0)[0] : firstFields(ofBestType(tuples, key));
        return ranking(shape, tuple -> !tuple[0].isNull() && !tuple[key].isNull(), result);
    }

    private Aggregate joined() {
        arity(1, 2);
        Value given = args.size() > 1 ? compiler.constant(args.get(1), "the separator") : new Value.Text(",");
        if (!(given instanceof Value.Text separator) || separator.value().length() > MAX_SEPARATOR_LENGTH) {
            throw text.error(args.get(1), "the separator is not text of at most 64 characters", "write it like ', '");
        }
        Function<List<Value[]>, Value> result = tuples -> new Value.Text(
                tuples.stream().map(tuple -> tuple[0].display()).collect(Collectors.joining(separator.value())));
        return ordered(2, Long.MAX_VALUE, tuple -> !tuple[0].isNull(), result);
    }

    private Aggregate ordered(
            int maxArgs, long limit, Predicate<Value[]> wanted, Function<List<Value[]>, Value> result) {
        arity(1, maxArgs);
        Ranking.Shape shape = Ranking.Shape.of(List.of(args.get(0)), order, ties, distinct, limit);
        if (distinct && shape.fields().size() > 1) {
            throw text.error(
                    shape.fields().get(1),
                    "with DISTINCT, an aggregate can be ordered only by its argument",
                    "order by that, or drop DISTINCT");
        }
        return ranking(shape, wanted, result);
    }

    private Aggregate ranking(Ranking.Shape shape, Predicate<Value[]> wanted, Function<List<Value[]>, Value> result) {
        return new Aggregate(
                new Ranking(shape, wanted, result, Value.NULL),
                shape.fields(),
                order.stream().map(SortKey::expr).toList(),
                filter);
    }

    private long top(Expr count) {
        if (compiler.constant(count, "the number of values") instanceof Value.Int n
                && n.value() > 0
                && n.value() < MAX_TOP) {
            return n.value();
        }
        throw text.error(count, "the number of values is out of range", "use an integer from 1 to 999,999");
    }

    private Value fractions() {
        arity(2, 2);
        Value given = compiler.constant(args.get(1), "the quantile");
        for (Value fraction : given instanceof Value.Array list ? list.items() : List.of(given)) {
            if (!(fraction instanceof Value.Numeric number) || number.doubleValue() < 0 || number.doubleValue() > 1) {
                throw text.error(
                        args.get(1),
                        "the quantile is out of range",
                        "use a number from 0 to 1, such as 0.95, or a list of them");
            }
        }
        return given;
    }

    private void arity(int min, int max) {
        Compiler.checkArity(text, call, args.size(), min, max);
    }

    private void refuseOrder() {
        if (!order.isEmpty()) {
            throw text.error(order.get(0).expr(), "ORDER BY makes no difference to " + call.name(), "remove it");
        }
    }

    private static Value firstFields(List<Value[]> tuples) {
        return new Value.Array(tuples.stream().map(tuple -> tuple[0]).toList());
    }

    private static List<Value[]> ofBestType(List<Value[]> tuples, int field) {
        Order.Rank best = Order.Rank.of(tuples.get(0)[field]);
        return tuples.stream()
                .filter(tuple -> Order.Rank.of(tuple[field]) == best)
                .toList();
    }
}
