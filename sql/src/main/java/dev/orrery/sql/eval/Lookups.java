package dev.orrery.sql.eval;

import dev.orrery.sql.Value;
import dev.orrery.sql.syntax.Expr;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Reads a subquery's table. Its first column is what was selected, and the rest are the keys that correlate it. */
final class Lookups {
    private static final List<Integer> FIRST_COLUMN = List.of(0);

    private Lookups() {}

    static Eval of(Expr lookup, Eval[] args, int site) {
        int table = lookup.index();
        boolean isIn = lookup.name().equals(Expr.IN);
        int keyCount = args.length - (isIn ? 1 : 0);
        Function<Context, List<Value[]>> rows = rows(table, Arrays.copyOf(args, keyCount));
        if (lookup.name().equals(Expr.EXISTS)) {
            return context -> Value.Bool.of(!rows.apply(context).isEmpty());
        } else if (!isIn) {
            return context -> only(rows.apply(context), context, site);
        }
        return context -> {
            Value subject = args[keyCount].in(context);
            List<Value[]> items =
                    keyCount == 0 ? deciding(context.table(table), subject, context) : rows.apply(context);
            return in(subject, items, context, site);
        };
    }

    private static Function<Context, List<Value[]>> rows(int number, Eval[] keys) {
        List<Integer> columns = IntStream.rangeClosed(1, keys.length).boxed().toList();
        return context -> {
            context.spend(Context.ITEM_STEPS);
            Table table = context.table(number);
            if (keys.length == 0) {
                return table.rows();
            }
            Value[] wanted = new Value[keys.length];
            for (int i = 0; i < keys.length; i++) {
                wanted[i] = keys[i].in(context);
            }
            List<Value[]> found = new ArrayList<>();
            for (Value[] row : table.candidates(columns, wanted, context)) {
                if (hasKeys(row, wanted, context)) {
                    found.add(row);
                }
            }
            return found.isEmpty() ? table.fallback() : found;
        };
    }

    private static boolean hasKeys(Value[] row, Value[] keys, Context context) {
        for (int i = 0; i < keys.length; i++) {
            context.spend(Context.ITEM_STEPS);
            if (!Comparisons.same(context.spendOn(row[i + 1]), context.spendOn(keys[i]), context)) {
                return false;
            }
        }
        return true;
    }

    private static Value only(List<Value[]> rows, Context context, int site) {
        if (rows.size() > 1) {
            return context.leaveOut(site, new Misfit("the subquery gives more than one row"));
        }
        return rows.isEmpty() ? Value.NULL : context.admit(site, rows.get(0)[0]);
    }

    /** The few rows on which IN gives what it would on all: those that may match, and one of each type. */
    private static List<Value[]> deciding(Table table, Value subject, Context context) {
        List<Value[]> rows = new ArrayList<>(table.candidates(FIRST_COLUMN, new Value[] {subject}, context));
        rows.addAll(table.samples(FIRST_COLUMN, context));
        return rows;
    }

    private static Value in(Value subject, List<Value[]> rows, Context context, int site) {
        if (rows.isEmpty()) {
            return Value.Bool.FALSE;
        }
        Value[] values = new Value[rows.size() + 1];
        values[0] = subject;
        for (int i = 0; i < rows.size(); i++) {
            context.spend(Context.ITEM_STEPS);
            values[i + 1] = context.spendOn(rows.get(i)[0]);
        }
        try {
            return Comparisons.in(new Args(context, values));
        } catch (Misfit misfit) {
            return context.leaveOut(site, misfit);
        }
    }
}
