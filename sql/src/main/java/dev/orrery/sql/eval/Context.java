package dev.orrery.sql.eval;

import com.google.re2j.Pattern;
import dev.orrery.api.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The state of one evaluation: the current row, the remaining budget of steps, and the invalid values that were left
 * out.
 *
 * <p>A step is a few nanoseconds, about what a function spends on one character. Work is counted in steps rather than
 * timed, so that a query passes or fails in the same way on every host. Code that builds a large value spends the steps
 * before it allocates.
 */
public final class Context {
    /** The budget of one host for one query. */
    public static final long HOST_STEPS = 10_000_000;

    /** How deep a value in a query may nest, which leaves room for the lists that aggregates put around it. */
    public static final int MAX_NESTING = 100;

    /** What it costs to call a function or to make an item of a list. */
    static final int ITEM_STEPS = 16;

    private static final SubqueryTable[] NO_TABLES = {};
    private static final int INVALID_VALUE_STEPS = 384;
    private static final int MAX_PLAIN_NUMBER_BYTES = 16;
    private static final int CONTAINER_STEPS_PER_BYTE = 3;

    private final long budget;
    private final List<Value> lambdaArguments = new ArrayList<>();
    private final Map<Integer, String> invalidValues = new TreeMap<>();
    private @Nullable Set<Object> paidFor;
    private @Nullable Map<Regexes, Pattern> patterns;
    private boolean foldsConstants;
    private @Nullable SubqueryTable[] tables = NO_TABLES;
    private @Nullable Map<Integer, Range> ranges;
    private List<Value> arguments = List.of();
    private Value[] row = {};
    private long spent;
    private int attempts;
    private boolean attemptFailed;

    public Context(long budget) {
        this.budget = budget;
    }

    /** For the constants of a query that is being compiled. What is built in it counts in the query's size. */
    public static Context forConstants() {
        Context context = new Context(HOST_STEPS);
        context.foldsConstants = true;
        return context;
    }

    boolean foldsConstants() {
        return foldsConstants;
    }

    /** The latest pattern of each call that computes its pattern. */
    Map<Regexes, Pattern> patterns() {
        if (patterns == null) {
            patterns = new HashMap<>();
        }
        return patterns;
    }

    /** Starts a new row, whose slots the compiler's binder assigned, and forgets the previous row's invalid values. */
    public void start(Value[] slots) {
        row = slots;
        invalidValues.clear();
    }

    /** Gives it the subqueries' tables, by number. */
    public Context reading(@Nullable SubqueryTable[] known) {
        tables = known;
        return this;
    }

    /**
     * A context for a correlated subquery, with the remaining budget. The caller must then spend the steps that it
     * used.
     */
    Context inner(List<Value> given) {
        Context inner = new Context(budget - spent).reading(tables);
        inner.arguments = given;
        inner.paidFor = paid();
        inner.patterns = patterns();
        return inner;
    }

    /** One of the outer row's values that a correlated subquery uses. */
    public Value argument(int index) {
        return arguments.get(index);
    }

    public SubqueryTable table(int number) {
        return Objects.requireNonNull(tables[number]);
    }

    void narrow(int threshold, Range range) {
        ranges = ranges == null ? new HashMap<>() : ranges;
        ranges.merge(threshold, range, Range::and);
    }

    /** The range that has been noted for a threshold since {@link #forgetRanges}. */
    public Range range(int threshold) {
        return ranges == null ? Range.ALL : ranges.getOrDefault(threshold, Range.ALL);
    }

    public void forgetRanges() {
        ranges = null;
    }

    public Value slot(int index) {
        return row[index];
    }

    public void spend(long steps) {
        spent += Math.min(steps, budget + 1);
        if (spent > budget) {
            throw new OutOfSteps();
        }
    }

    /** Spends the steps for reading the value once. */
    public Value spendOn(Value value) {
        spend(stepsToRead(value));
        return value;
    }

    /** Spends the steps for something reusable, such as an index, only the first time that this evaluation uses it. */
    void spendOnce(Object thing, long steps) {
        if (paid().add(thing)) {
            spend(steps);
        }
    }

    private Set<Object> paid() {
        if (paidFor == null) {
            paidFor = Collections.newSetFromMap(new IdentityHashMap<>());
        }
        return paidFor;
    }

    /** Spends the value's share of sorting that many rows, which reads it about log2(rows) times. */
    public void spendOnSorting(Value value, int rows) {
        spend(stepsToRead(value) * (Integer.SIZE - Integer.numberOfLeadingZeros(rows)) / 2);
    }

    private static long stepsToRead(Value value) {
        long bytes = value.sizeBytes();
        // A number that is spelled out in many digits may need them all to compare.
        boolean plain = value.nesting() == 0 && (bytes <= MAX_PLAIN_NUMBER_BYTES || value instanceof Value.Text);
        return plain ? bytes : bytes * CONTAINER_STEPS_PER_BYTE;
    }

    public long budget() {
        return budget;
    }

    public long spent() {
        return spent;
    }

    /** Records that a value was left out at the site, and gives the NULL that stands for it. */
    public Value leaveOut(int site, InvalidValue invalid) {
        spend(invalid.getCause() == null ? INVALID_VALUE_STEPS : InvalidValue.THROW_STEPS);
        if (attempts > 0) {
            attemptFailed = true;
        } else {
            invalidValues.putIfAbsent(site, String.valueOf(invalid.getMessage()));
        }
        return Value.NULL;
    }

    /** Returns the value, or leaves it out if it is not finite or nests too deeply. */
    public Value admit(int site, Value value) {
        if (value instanceof Value.Real real && !Double.isFinite(real.value())) {
            return leaveOut(site, InvalidValue.expected("a finite number", value));
        } else if (value.nesting() > MAX_NESTING) {
            return leaveOut(site, new InvalidValue("the value nests deeper than " + MAX_NESTING));
        }
        return value;
    }

    /** The first reason for which each site left a value out, in the order of the sites. */
    public Map<Integer, String> invalidValues() {
        return invalidValues;
    }

    /** SQL's TRY: NULL, with no warning, if any part of the expression meets an invalid value. */
    Value attempt(Eval eval) {
        boolean outerFailed = attemptFailed;
        attemptFailed = false;
        attempts++;
        Value value = eval.in(this);
        attempts--;
        Value result = attemptFailed ? Value.NULL : value;
        attemptFailed = outerFailed;
        return result;
    }

    /** Evaluates the body of a lambda that has {@code depth} others around it. */
    Value apply(Eval body, int depth, Value argument) {
        spend(ITEM_STEPS);
        while (lambdaArguments.size() <= depth) {
            lambdaArguments.add(Value.NULL);
        }
        Value shadowed = lambdaArguments.set(depth, argument);
        Value result = body.in(this);
        lambdaArguments.set(depth, shadowed);
        return result;
    }

    Value lambdaArgument(int depth) {
        return lambdaArguments.get(depth);
    }
}
