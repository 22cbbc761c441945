package dev.orrery.sql.eval;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.sql.syntax.Expr;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads a subquery's table. Its first column is what was selected, and the rest are the keys that correlate it. */
final class Lookups {
    private static final List<Integer> FIRST_COLUMN = List.of(0);
    private static final int ROUTINE_STEPS = 1024;

    /** A subquery's rows for the context's row, or null if they are left out. */
    private interface Rows {
        @Nullable
        List<Value[]> in(Context context);
    }

    private Lookups() {}

    static Eval of(Expr lookup, Eval[] args, int site) {
        int table = lookup.index();
        boolean isIn = lookup.name().equals(Expr.IN);
        int keyCount = args.length - (isIn ? 1 : 0);
        Rows rows = rows(table, Arrays.copyOf(args, keyCount));
        if (!isIn || keyCount > 0) {
            return used(lookup.name(), rows, args, site);
        }
        return context -> {
            Value subject = args[0].in(context);
            return in(subject, deciding(context.table(table), subject, context), context, site);
        };
    }

    static Eval of(Expr call, CorrelatedSubquery routine, Eval[] args, int site) {
        List<Eval> given = List.of(args).subList(0, args.length - (call.name().equals(Expr.IN) ? 1 : 0));
        return used(call.name(), context -> run(routine, given, context, site), args, site);
    }

    private static Eval used(String use, Rows source, Eval[] args, int site) {
        return context -> {
            List<Value[]> rows = source.in(context);
            if (rows == null) {
                return Value.NULL;
            }
            return switch (use) {
                case Expr.EXISTS -> Value.Bool.of(!rows.isEmpty());
                case Expr.VALUE -> only(rows, context, site);
                default -> in(args[args.length - 1].in(context), rows, context, site);
            };
        };
    }

    /**
     * Runs a correlated subquery, and returns null if it fails. A failure, or its first warning, is reported for the
     * subquery as a whole.
     */
    private static @Nullable List<Value[]> run(
            CorrelatedSubquery routine, List<Eval> given, Context context, int site) {
        context.spend(ROUTINE_STEPS + (long) Context.ITEM_STEPS * given.size());
        Context inner = context.inner(
                given.stream().map(argument -> argument.in(context)).toList());
        Set<String> warnings = new LinkedHashSet<>();
        try {
            List<Value[]> rows = routine.run(inner, warnings);
            for (String warning : warnings) {
                context.spend(ROUTINE_STEPS);
                context.leaveOut(site, new InvalidValue(warning));
            }
            return rows;
        } catch (SqlException e) {
            context.leaveOut(site, new InvalidValue(String.valueOf(e.getMessage()), e));
            return null;
        } finally {
            context.spend(inner.spent());
        }
    }

    private static Rows rows(int number, Eval[] keys) {
        List<Integer> columns = IntStream.rangeClosed(1, keys.length).boxed().toList();
        return context -> {
            context.spend(Context.ITEM_STEPS);
            SubqueryTable table = context.table(number);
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
            return context.leaveOut(site, new InvalidValue("the subquery gives more than one row"));
        }
        return rows.isEmpty() ? Value.NULL : context.admit(site, rows.get(0)[0]);
    }

    /** The few rows that decide IN just as all rows would: those that may match, and one of each type. */
    private static List<Value[]> deciding(SubqueryTable table, Value subject, Context context) {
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
        } catch (InvalidValue invalid) {
            return context.leaveOut(site, invalid);
        }
    }
}
