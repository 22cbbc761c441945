package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Compiles expressions to closures, and evaluates those that read no column at compile time. */
public final class Compiler {
    /** Maps an expression to its place in a row. It must resolve or refuse every column, name and aggregate. */
    public interface Binder {
        @Nullable
        Eval bind(Expr expr);
    }

    private static final Set<String> PREDICATES = Set.of(
            "and",
            "or",
            "not",
            "=",
            "<>",
            "<",
            "<=",
            ">",
            ">=",
            "in",
            "in list",
            "is null",
            "is same",
            "like",
            "ilike",
            "::boolean",
            "contains",
            "starts_with",
            "ends_with",
            "list_contains",
            "list_has_any",
            "list_has_all",
            "regexp_matches",
            "regexp_full_match");

    private final SqlText text;
    private final WarningSites sites;
    private final Binder binder;
    private final Context folding;
    private final List<CorrelatedSubquery> routines;
    private final Deque<Integer> openLambdas = new ArrayDeque<>();
    private @Nullable Thresholds thresholds;
    private BitSet tables = new BitSet();
    private int attempts;

    /**
     * {@code folding} is the step budget for all the query's constants. {@code routines} grows as the query is planned.
     */
    public Compiler(
            SqlText text, WarningSites sites, Context folding, List<CorrelatedSubquery> routines, Binder binder) {
        this.routines = routines;
        this.folding = folding;
        this.text = text;
        this.sites = sites;
        this.binder = binder;
    }

    /** The numbers of the tables that the compiled expressions read, other than in thresholds. */
    public BitSet tables() {
        return (BitSet) tables.clone();
    }

    /** Makes the comparisons that are compiled from now on record their {@link Range}s. */
    public void noteRanges(Thresholds into) {
        thresholds = into;
    }

    /** Whether the expression is a boolean whatever the hosts hold. */
    public static boolean isPredicate(Expr expr) {
        return expr.value() instanceof Value.Bool
                || ((expr.kind() == Expr.Kind.LOOKUP || expr.kind() == Expr.Kind.ROUTINE)
                        && !expr.name().equals(Expr.VALUE))
                || (expr.kind() == Expr.Kind.CALL && PREDICATES.contains(expr.name()));
    }

    /** An expression that gives true, false or NULL. */
    public Eval condition(Expr expr) {
        return compile(isPredicate(expr) ? expr : expr.call("::boolean", expr));
    }

    /** The value of an expression that must read no column. */
    public Value constant(Expr expr, String what) {
        boolean readsRow = expr.find(node -> node.isColumn() || node.kind() == Expr.Kind.SUBQUERY) != null;
        if (!readsRow && compile(expr) instanceof Eval.Constant constant) {
            return constant.value();
        }
        throw text.error(expr, what + " must be a constant", "write the value itself");
    }

    public Eval compile(Expr expr) {
        if (expr.kind() == Expr.Kind.LITERAL) {
            return new Eval.Constant(expr.value());
        } else if (expr.kind() == Expr.Kind.PARAMETER) {
            int depth = (int) Args.integer(expr.value());
            if (!openLambdas.contains(depth)) {
                throw text.error(
                        expr, "an aggregate cannot use the parameter of a lambda around it", "move the aggregate out");
            }
            return context -> context.lambdaArgument(depth);
        }
        Eval bound = binder.bind(expr);
        if (bound != null) {
            return bound;
        } else if (expr.kind() == Expr.Kind.LOOKUP) {
            tables.set(expr.index());
            return Lookups.of(expr, arguments(expr), sites.of(expr));
        } else if (expr.kind() == Expr.Kind.ROUTINE) {
            CorrelatedSubquery routine = routines.get(expr.index());
            tables.or(routine.tables());
            return Lookups.of(expr, routine, arguments(expr), sites.of(expr));
        }
        for (Expr arg : expr.args()) {
            if (arg.kind() == Expr.Kind.MODIFIER) {
                Functions.require(expr, text);
                throw text.error(
                        expr,
                        expr.name() + " is not an aggregate",
                        "only aggregates take DISTINCT, ORDER BY and FILTER");
            }
        }
        return switch (expr.name()) {
            case "and", "or" ->
                folded(
                        expr,
                        conditions(expr),
                        args -> Control.junction(args, Value.Bool.of(expr.name().equals("or"))));
            case "not" -> folded(expr, conditions(expr), args -> Control.not(args[0]));
            case "case" -> choice(expr);
            case "if" -> choice(withArity(expr, 3, 3));
            case "coalesce" -> folded(expr, arguments(withArity(expr, 1, Scalar.MANY)), Control::coalesce);
            case "ifnull" -> folded(expr, arguments(withArity(expr, 2, 2)), Control::coalesce);
            case "try" -> attempt(withArity(expr, 1, 1));
            case "list_transform", "list_apply", "array_transform" -> lambda(withArity(expr, 2, 2), false);
            case "list_filter", "array_filter" -> lambda(withArity(expr, 2, 2), true);
            default -> call(expr, Functions.require(expr, text));
        };
    }

    private Eval call(Expr expr, Scalar scalar) {
        int side = thresholds == null ? -1 : thresholds.side(expr);
        if (thresholds != null && side >= 0) {
            return comparison(expr, scalar, side, thresholds);
        }
        Eval[] args = arguments(withArity(expr, scalar.minArgs(), scalar.maxArgs()));
        int site = sites.of(expr);
        Value sample = scalar.sample();
        if (sample != null && args.length > 1) {
            Eval[] trial = args.clone();
            boolean last = scalar.samplesLast();
            Arrays.fill(trial, last ? 1 : 0, last ? trial.length : 1, new Eval.Constant(sample));
            // If one operand is a time, the other need not be a number.
            boolean timed = sample instanceof Value.Numeric
                    && trial[1] instanceof Eval.Constant other
                    && Times.isTime(Times.read(other.value()));
            if (areConstant(trial) && !timed) {
                evaluate(expr, Control.call(scalar, trial, site));
            }
        }
        return folded(expr, args, same -> Control.call(scalar, same, site));
    }

    private Eval comparison(Expr expr, Scalar scalar, int side, Thresholds noted) {
        Eval[] args = new Eval[2];
        BitSet others = tables;
        tables = new BitSet();
        thresholds = null;
        args[side] = compile(expr.arg(side));
        thresholds = noted;
        Scalar noting = noted.noting(scalar, side, expr.arg(side), args[side], tables);
        tables = others;
        args[1 - side] = compile(expr.arg(1 - side));
        return Control.call(noting, args, sites.of(expr));
    }

    private Eval choice(Expr expr) {
        Eval[] args = new Eval[expr.args().size()];
        for (int i = 0; i < args.length; i++) {
            args[i] = i % 2 == 0 && i < args.length - 1 ? condition(expr.arg(i)) : compile(expr.arg(i));
        }
        return folded(expr, args, Control::choice);
    }

    private Eval attempt(Expr expr) {
        attempts++;
        Eval[] args = arguments(expr);
        attempts--;
        return folded(expr, args, same -> context -> context.attempt(same[0]));
    }

    private Eval lambda(Expr expr, boolean filters) {
        Expr lambda = expr.arg(1);
        if (!lambda.is(Expr.Kind.CALL, "lambda:")) {
            throw text.error(
                    lambda,
                    expr.name() + " needs a lambda",
                    "write it like " + expr.name() + "(ports, lambda p: p > 1024)");
        }
        int depth = (int) Args.integer(lambda.arg(0).value());
        openLambdas.push(depth);
        Eval body = filters ? condition(lambda.arg(1)) : compile(lambda.arg(1));
        openLambdas.pop();
        Scalar scalar = Scalar.of(1, args -> ListFunctions.each(args, body, depth, filters));
        return Control.call(scalar, new Eval[] {compile(expr.arg(0))}, sites.of(expr));
    }

    private Eval[] arguments(Expr expr) {
        Eval[] args = new Eval[expr.args().size()];
        for (int i = 0; i < args.length; i++) {
            args[i] = compile(expr.arg(i));
        }
        return args;
    }

    private Eval[] conditions(Expr expr) {
        return expr.args().stream().map(this::condition).toArray(Eval[]::new);
    }

    private Expr withArity(Expr call, int min, int max) {
        checkArity(text, call, call.args().size(), min, max);
        return call;
    }

    public static void checkArity(SqlText text, Expr call, int count, int min, int max) {
        if (count < min || count > max) {
            String wanted =
                    max == Scalar.MANY ? "at least " + min : min == max ? String.valueOf(min) : min + " to " + max;
            throw text.error(
                    call,
                    call.name() + " is given " + count + (count == 1 ? " argument" : " arguments"),
                    "it takes " + wanted);
        }
    }

    private Eval folded(Expr expr, Eval[] args, Function<Eval[], Eval> build) {
        Eval eval = build.apply(args);
        Value value = areConstant(args) ? evaluate(expr, eval) : null;
        return value == null ? eval : new Eval.Constant(value);
    }

    /** Evaluates a constant expression. An invalid value is an error, except under TRY, where the result is null. */
    private @Nullable Value evaluate(Expr expr, Eval eval) {
        try {
            folding.start(new Value[0]);
            Value value = eval.in(folding);
            if (folding.invalidValues().isEmpty()) {
                return value;
            } else if (attempts > 0) {
                return null;
            }
            throw text.error(
                    expr,
                    text.quote(expr) + " cannot be evaluated",
                    folding.invalidValues().values().iterator().next());
        } catch (OutOfSteps e) {
            throw text.error(expr, "the constants take more than the limit of 10,000,000 steps", "make them smaller");
        }
    }

    private static boolean areConstant(Eval[] args) {
        for (Eval arg : args) {
            if (!(arg instanceof Eval.Constant)) {
                return false;
            }
        }
        return true;
    }
}
