package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.base.MemoryMeter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Functions of lists. Positions count from 1, or back from -1. */
final class ListFunctions {
    private ListFunctions() {}

    static @Nullable Scalar find(String name) {
        // DuckDB has most of these under both prefixes.
        return switch (name.startsWith("array_") ? "list_" + name.substring("array_".length()) : name) {
            case "list_value", "json_array" ->
                Scalar.of(0, Scalar.MANY, args -> new Value.Array(args.all())).seeingNulls();
            case "list_extract", "list_element" ->
                Scalar.of(2, ListFunctions::extract).inConstantTime();
            case "list_slice" -> Scalar.of(3, ListFunctions::slice);
            case "list_length" ->
                Scalar.of(1, args -> new Value.Int(args.list(0).size())).inConstantTime();
            case "list_contains", "list_has" -> Scalar.of(2, ListFunctions::contains);
            case "list_position", "list_indexof" ->
                Scalar.of(2, ListFunctions::position).seeingNulls();
            case "list_has_any" ->
                Scalar.of(2, args -> Value.Bool.of(present(args, 1).stream().anyMatch(isInFirst(args))));
            case "list_has_all" ->
                Scalar.of(2, args -> Value.Bool.of(present(args, 1).stream().allMatch(isInFirst(args))));
            case "list_concat", "list_cat" ->
                Scalar.of(1, Scalar.MANY, args -> concat(args.all())).seeingNulls();
            case "list_append" ->
                Scalar.of(2, args -> concat(List.of(args.get(0), single(args.get(1)))))
                        .seeingNulls();
            case "list_prepend" ->
                Scalar.of(2, args -> concat(List.of(single(args.get(0)), args.get(1))))
                        .seeingNulls();
            case "flatten" -> Scalar.of(1, args -> concat(args.list(0)));
            case "list_sort" ->
                Scalar.of(1, 2, args -> sorted(args, isDescending(args))).triedOn(new Value.Array(List.of()));
            case "list_reverse_sort" -> Scalar.of(1, args -> sorted(args, true));
            case "list_reverse" -> Scalar.of(1, ListFunctions::reversed);
            case "list_distinct" -> Scalar.of(1, args -> new Value.Array(distinct(args)));
            case "list_unique" ->
                Scalar.of(1, args -> new Value.Int(distinct(args).size()));
            case "list_count" ->
                Scalar.of(1, args -> new Value.Int(present(args, 0).size()));
            case "list_min" -> Scalar.of(1, args -> Comparisons.extreme(args.list(0), -1, args.context()));
            case "list_max" -> Scalar.of(1, args -> Comparisons.extreme(args.list(0), 1, args.context()));
            case "list_sum" -> Scalar.of(1, ListFunctions::sum);
            case "list_avg" -> Scalar.of(1, ListFunctions::average);
            case "list_to_string" -> Scalar.of(2, ListFunctions::joined);
            default -> null;
        };
    }

    /** list_filter or list_transform. */
    static Value each(Args args, Eval body, int depth, boolean filters) {
        List<Value> results = new ArrayList<>();
        for (Value item : args.list(0)) {
            Value result = args.context().apply(body, depth, item);
            if (!filters || result == Value.Bool.TRUE) {
                MemoryMeter.charge(filters ? 0 : MemoryMeter.OBJECT_BYTES);
                results.add(filters ? item : result);
            }
        }
        return new Value.Array(results);
    }

    static Value item(List<Value> items, int position) {
        int index = position < 0 ? items.size() + position : position - 1;
        return index >= 0 && index < items.size() ? items.get(index) : Value.NULL;
    }

    static Value contains(Args args) {
        return Value.Bool.of(!position(args).isNull());
    }

    /** The lists one after another, skipping NULLs. */
    static Value concat(List<Value> lists) {
        List<Value> items = new ArrayList<>();
        for (Value list : lists) {
            if (!list.isNull()) {
                items.addAll(Args.list(list));
            }
        }
        return new Value.Array(items);
    }

    private static Value single(Value item) {
        return new Value.Array(List.of(item));
    }

    private static Value extract(Args args) {
        Value from = args.get(0);
        if (args.get(1) instanceof Value.Text) {
            return JsonFunctions.field(args);
        } else if (from instanceof Value.Array array) {
            return item(array.items(), args.offset(1));
        } else if (from instanceof Value.Obj) {
            // In FROM children, an answer is an object while it has one row and a list once it has more.
            return item(List.of(from), args.offset(1));
        }
        if (!(from instanceof Value.Text)) {
            throw InvalidValue.expected("a list", from);
        }
        return slice(new Args(args.context(), args.context().spendOn(from), args.get(1), args.get(1)));
    }

    private static Value slice(Args args) {
        int length = TextFunctions.length(args.get(0));
        int from = args.offset(1);
        int to = args.offset(2);
        int start = Math.max(0, from < 0 ? length + from : from - 1);
        int end = Math.min(length, to < 0 ? length + to + 1 : to);
        if (args.get(0) instanceof Value.Array array) {
            return new Value.Array(start < end ? array.items().subList(start, end) : List.of());
        }
        return new Value.Text(TextFunctions.slice(args.text(0), start, end));
    }

    private static Value position(Args args) {
        int index = args.get(0).isNull() ? -1 : indexOf(args.list(0), args.get(1), args.context());
        return index < 0 ? Value.NULL : new Value.Int(index + 1L);
    }

    private static Predicate<Value> isInFirst(Args args) {
        List<Value> items = args.list(0);
        return wanted -> indexOf(items, wanted, args.context()) >= 0;
    }

    private static int indexOf(List<Value> items, Value wanted, Context context) {
        for (int i = 0; i < items.size(); i++) {
            context.spend(Context.ITEM_STEPS);
            if (Comparisons.same(context.spendOn(items.get(i)), context.spendOn(wanted), context)) {
                return i;
            }
        }
        return -1;
    }

    private static List<Value> present(Args args, int index) {
        args.spend(4L * args.list(index).size());
        return args.list(index).stream().filter(item -> !item.isNull()).toList();
    }

    private static boolean isDescending(Args args) {
        return switch (args.count() > 1 ? args.text(1).toLowerCase(Locale.ROOT) : "asc") {
            case "asc" -> false;
            case "desc" -> true;
            default -> throw InvalidValue.expected("'ASC' or 'DESC'", args.get(1));
        };
    }

    private static Value sorted(Args args, boolean descending) {
        return new Value.Array(sorted(args.list(0), descending, args.context()));
    }

    static List<Value> sorted(List<Value> values, boolean descending, Context context) {
        List<Value> items = new ArrayList<>(values);
        items.sort(metered((left, right) -> Order.directed(left, right, descending, false), context));
        return items;
    }

    private static Value reversed(Args args) {
        List<Value> items = new ArrayList<>(args.list(0));
        Collections.reverse(items);
        return new Value.Array(items);
    }

    private static List<Value> distinct(Args args) {
        Set<Value> seen = new TreeSet<>(metered(Order::byIdentity, args.context()));
        seen.addAll(present(args, 0));
        return List.copyOf(seen);
    }

    private static Comparator<Value> metered(Comparator<Value> order, Context context) {
        return (left, right) -> {
            context.spend(Context.ITEM_STEPS / 2);
            return order.compare(context.spendOn(left), context.spendOn(right));
        };
    }

    private static Value joined(Args args) {
        boolean onlyNulls = !args.list(0).isEmpty() && present(args, 0).isEmpty();
        return onlyNulls ? Value.NULL : TextFunctions.join(args.list(0), args.text(1), args);
    }

    private static Value sum(Args args) {
        List<Value> items = present(args, 0);
        return items.isEmpty() ? Value.NULL : items.stream().reduce(new Value.Int(0), NumberFunctions::add);
    }

    private static Value average(Args args) {
        List<Value> items = present(args, 0);
        args.spend(4L * items.size());
        return items.isEmpty()
                ? Value.NULL
                : new Value.Real(items.stream().mapToDouble(Args::real).sum() / items.size());
    }
}
