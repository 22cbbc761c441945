package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.sql.eval.Args;
import dev.orrery.sql.eval.Compiler;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.Eval;
import dev.orrery.sql.eval.InvalidValue;
import dev.orrery.sql.eval.SubqueryTable;
import dev.orrery.sql.eval.WarningSites;
import dev.orrery.sql.syntax.Expr;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The compiled steps of an {@link Input}. */
final class Stages {
    private static final int CANDIDATE_STEPS = 32;

    /** Passes the run's row on to the stage {@code next}, any number of times. */
    private interface Stage {
        void apply(Run run, int next);
    }

    /** One host's run through the stages. They share one row, and each overwrites its own slots. */
    private final class Run {
        private final Context context;
        private final Value[] row;
        private final BitSet matched;
        private final boolean hostless;
        private final Runnable sink;
        private int entered = -1;
        private long emitted;

        Run(Context context, Value[] row, BitSet matched, boolean hostless, Runnable sink) {
            this.context = context;
            this.row = row;
            this.matched = matched;
            this.hostless = hostless;
            this.sink = sink;
        }

        void from(int stage) {
            if (stage < stages.size()) {
                stages.get(stage).apply(this, stage + 1);
            } else {
                row[ordinalSlot] = new Value.Int(emitted++);
                sink.run();
            }
        }

        /** Passes the row on if it meets the condition. */
        boolean offer(Eval condition, int width, int next) {
            context.spend(CANDIDATE_STEPS + (long) width);
            boolean meets = condition.in(context) == Value.Bool.TRUE;
            if (meets) {
                from(next);
            }
            return meets;
        }

        void pad(int first, int width, int next) {
            Arrays.fill(row, first, first + width, Value.NULL);
            offer(Eval.TRUE, width, next);
        }
    }

    private final Input input;
    private final Compiler compiler;
    private final WarningSites sites;
    private final int ordinalSlot;
    private final List<Stage> stages = new ArrayList<>();
    private final BitSet tables = new BitSet();

    /** {@code where} is the condition that follows the last step. */
    Stages(Input input, @Nullable Expr where, Compiler compiler, WarningSites sites) {
        this.input = input;
        this.compiler = compiler;
        this.sites = sites;
        this.ordinalSlot = input.ordinalSlot();
        for (Input.Step step : input.steps()) {
            stages.add(compile(step, where));
        }
    }

    /** Whether the expression reads a slot from {@code first} on. */
    static boolean reads(Expr expr, int first) {
        return expr.find(node -> node.isColumn() && node.index() >= first) != null;
    }

    boolean isEmpty() {
        return stages.isEmpty();
    }

    BitSet tables() {
        return (BitSet) tables.clone();
    }

    /**
     * Runs {@code sink} for each row. For {@code LEFT JOIN hosts}, a host adds the rows that it matches to {@code matched},
     * and a run with no host passes on the others.
     */
    void run(Context context, Value[] row, BitSet matched, boolean hostless, Runnable sink) {
        if (stages.isEmpty()) {
            sink.run();
        } else {
            Arrays.fill(row, 0, ordinalSlot, Value.NULL);
            new Run(context, row, matched, hostless, sink).from(0);
        }
    }

    private Stage compile(Input.Step step, @Nullable Expr where) {
        if (step instanceof Input.Join join) {
            return join(join, where);
        } else if (step instanceof Input.Unnest unnest) {
            return unnest(unnest);
        } else if (step instanceof Input.Rows rows) {
            return rows(rows);
        } else if (step instanceof Input.Filter filter) {
            Eval condition = compiler.condition(filter.condition());
            return (run, next) -> run.offer(condition, 0, next);
        } else if (step instanceof Input.Let let) {
            List<Eval> values = let.values().stream().map(compiler::compile).toList();
            return (run, next) -> {
                for (int i = 0; i < values.size(); i++) {
                    run.row[let.first() + i] = values.get(i).in(run.context);
                }
                run.offer(Eval.TRUE, 4 * values.size(), next);
            };
        }
        return step == Input.Outer.ENTER ? enter() : Stages::match;
    }

    private Stage enter() {
        int afterMatch = input.steps().indexOf(Input.Outer.MATCH) + 1;
        return (run, next) -> {
            run.entered++;
            if (!run.hostless) {
                run.from(next);
            } else if (!run.matched.get(run.entered)) {
                run.from(afterMatch);
            }
        };
    }

    private static void match(Run run, int next) {
        run.matched.set(run.entered);
        run.from(next);
    }

    private Stage join(Input.Join join, @Nullable Expr where) {
        tables.set(join.table());
        Eval on = condition(join.on());
        Function<Context, List<Value[]>> candidates = candidates(join, implied(join, where));
        return (run, next) -> {
            boolean any = false;
            for (Value[] row : candidates.apply(run.context)) {
                System.arraycopy(row, 0, run.row, join.first(), join.width());
                any |= run.offer(on, join.width(), next);
            }
            if (join.left() && !any) {
                run.pad(join.first(), join.width(), next);
            }
        };
    }

    /** The conditions that a row of the join must meet to be of any use. */
    private List<Expr> implied(Input.Join join, @Nullable Expr where) {
        List<Expr> conditions = new ArrayList<>();
        Optional.ofNullable(join.on()).ifPresent(conditions::add);
        if (!join.left() && !input.isOuter()) {
            Optional.ofNullable(where).ifPresent(conditions::add);
            for (Input.Step later :
                    input.steps().subList(stages.size(), input.steps().size())) {
                if (later instanceof Input.Filter filter) {
                    conditions.add(filter.condition());
                }
            }
        }
        return conditions.stream()
                .flatMap(condition -> condition.conjuncts().stream())
                .toList();
    }

    /** Searches the table by those of its columns that must equal something already known. */
    private Function<Context, List<Value[]>> candidates(Input.Join join, List<Expr> conditions) {
        Map<Integer, Eval> keys = new TreeMap<>();
        for (Expr condition : conditions) {
            for (int side = 0; side < 2 && condition.is(Expr.Kind.CALL, "="); side++) {
                Expr other = condition.arg(1 - side);
                int column = condition.arg(side).kind() == Expr.Kind.FIELD
                        ? condition.arg(side).index() - join.first()
                        : -1;
                if (column >= 0 && column < join.width() && !reads(other, join.first())) {
                    keys.computeIfAbsent(column, absent -> compiler.compile(other.call("try", other)));
                }
            }
        }
        List<Integer> columns = List.copyOf(keys.keySet());
        List<Eval> evals = List.copyOf(keys.values());
        return context -> {
            SubqueryTable table = context.table(join.table());
            if (columns.isEmpty() || table.rows().isEmpty()) {
                return table.rows();
            }
            Value[] wanted = new Value[evals.size()];
            Arrays.setAll(wanted, i -> evals.get(i).in(context));
            List<Value[]> found = table.candidates(columns, wanted, context);
            // Always try one row, so that a key of the wrong type causes a warning.
            return found.isEmpty() ? table.rows().subList(0, 1) : found;
        };
    }

    private Stage unnest(Input.Unnest unnest) {
        List<Function<Context, List<Value>>> lists =
                unnest.lists().stream().map(this::list).toList();
        Eval on = condition(unnest.on());
        int width = lists.size() + (unnest.numbered() ? 1 : 0);
        int site = sites.of(unnest.lists().get(0));
        return (run, next) -> {
            List<List<Value>> items = new ArrayList<>(lists.size());
            int longest = 0;
            for (Function<Context, List<Value>> list : lists) {
                items.add(list.apply(run.context));
                longest = Math.max(longest, items.get(items.size() - 1).size());
            }
            boolean any = false;
            for (int position = 0; position < longest; position++) {
                for (int i = 0; i < items.size(); i++) {
                    Value item = position < items.get(i).size() ? items.get(i).get(position) : Value.NULL;
                    run.row[unnest.first() + i] = run.context.admit(site, item);
                }
                if (unnest.numbered()) {
                    run.row[unnest.first() + 1] = new Value.Int(position + 1L);
                }
                any |= run.offer(on, 4 * width, next);
            }
            if (unnest.left() && !any) {
                run.pad(unnest.first(), width, next);
            }
        };
    }

    private Stage rows(Input.Rows rows) {
        Function<Context, List<Value>> table = list(rows.rows());
        return (run, next) -> {
            for (Value row : table.apply(run.context)) {
                List<Value> cells = Args.list(row);
                for (int i = 0; i < cells.size(); i++) {
                    run.row[rows.first() + i] = cells.get(i);
                }
                run.offer(Eval.TRUE, cells.size(), next);
            }
        };
    }

    private Function<Context, List<Value>> list(Expr expr) {
        Eval eval = compiler.compile(expr);
        int site = sites.of(expr);
        return context -> {
            context.spend(CANDIDATE_STEPS);
            Value value = eval.in(context);
            if (value instanceof Value.Array array) {
                return array.items();
            } else if (!value.isNull()) {
                context.leaveOut(site, InvalidValue.expected("a list", value));
            }
            return List.of();
        };
    }

    private Eval condition(@Nullable Expr on) {
        return on == null ? Eval.TRUE : compiler.condition(on);
    }
}
