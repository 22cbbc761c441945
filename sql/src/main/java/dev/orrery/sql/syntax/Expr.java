package dev.orrery.sql.syntax;

import dev.orrery.api.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An expression. Operators, CASE and casts are all calls, so one rule rewrites any tree. Two expressions are equal if
 * they say the same, wherever they stand in the text, which is how a SELECT item finds its GROUP BY key.
 */
public final class Expr {
    /** What a node is. */
    public enum Kind {
        /** A constant, {@link #value}. */
        LITERAL,
        /** A name that may be a column or an alias. Planning turns it into one or the other. */
        NAME,
        /** A column of the host; or, if it has a value, of the host's row that a subquery kept in that slot. */
        COLUMN,
        /** A column of a joined table or a subquery. Its value is its slot. */
        FIELD,
        /** Every column, less those that its arguments name. Its value is as for COLUMN. */
        STAR,
        /** A lambda's parameter. Its value is the number of lambdas around the one that declares it. */
        PARAMETER,
        /** A function or operator. The names that only syntax can call are not valid identifiers. */
        CALL,
        /** Among a call's arguments: DISTINCT, FILTER with its condition, or a key of ORDER BY. */
        MODIFIER,
        /** A {@link #select} used as a VALUE, by EXISTS or by IN, whose subject is the argument. Its value is its text. */
        SUBQUERY,
        /** A planned subquery. Its value is its table's number, and its arguments are the keys, then IN's subject. */
        LOOKUP,
        /**
         * A correlated subquery, which is run for each row. Its value is its number. Its arguments are the values that
         * it uses from the row, then the subject of IN.
         */
        ROUTINE
    }

    public static final String DISTINCT = "distinct";
    public static final String FILTER = "filter";
    public static final String VALUE = "value";
    public static final String EXISTS = "exists";
    public static final String IN = "in";

    private static final int MAX_DEPTH = 200;
    private static final int MAX_SIZE = 100_000;

    private final Kind kind;
    private final String name;
    private final Value value;
    private final List<Expr> args;
    private final @Nullable Select select;
    private final int start;
    private final int end;
    private final int depth;
    private final int size;
    private final int hash;

    private Expr(Kind kind, String name, Value value, List<Expr> args, @Nullable Select select, int start, int end) {
        this.select = select;
        this.kind = kind;
        this.name = name;
        this.value = value;
        this.args = List.copyOf(args);
        this.start = start;
        this.end = end;
        int deepest = 0;
        long nodes = 1;
        for (Expr arg : args) {
            deepest = Math.max(deepest, arg.depth);
            nodes += arg.size;
        }
        this.depth = deepest + 1;
        this.size = (int) Math.min(nodes, Integer.MAX_VALUE);
        this.hash = Objects.hash(kind.name(), name, value, this.args);
    }

    public static Expr leaf(Kind kind, String name, Value value, int start, int end) {
        return new Expr(kind, name, value, List.of(), null, start, end);
    }

    public static Expr node(Kind kind, String name, List<Expr> args, int start, int end) {
        return new Expr(kind, name, Value.NULL, args, null, start, end);
    }

    static Expr subquery(String use, Select select, List<Expr> args, SqlText text, int start, int end) {
        Value written = new Value.Text(text.sql().substring(select.start(), select.end()));
        return new Expr(Kind.SUBQUERY, use, written, args, select, start, end).checked(text);
    }

    public static Expr column(String name, Expr at) {
        return leaf(Kind.COLUMN, name, Value.NULL, at.start, at.end);
    }

    /** A call with this expression's position in the text. */
    public Expr call(String function, Expr... arguments) {
        return node(Kind.CALL, function, List.of(arguments), start, end);
    }

    public Expr withArgs(List<Expr> arguments) {
        return new Expr(kind, name, value, arguments, select, start, end);
    }

    /** With each argument rewritten. */
    public Expr map(UnaryOperator<Expr> rewrite) {
        if (args.isEmpty()) {
            return this;
        }
        List<Expr> rewritten = new ArrayList<>(args.size());
        boolean changed = false;
        for (Expr arg : args) {
            Expr result = rewrite.apply(arg);
            changed |= !result.equals(arg);
            rewritten.add(result);
        }
        return changed ? withArgs(rewritten) : this;
    }

    /** This expression, with the other's position in the text. */
    public Expr at(Expr other) {
        return spanning(other.start, other.end);
    }

    /** The terms that AND joins, or this alone. */
    public List<Expr> conjuncts() {
        return is(Kind.CALL, "and")
                ? args.stream().flatMap(arg -> arg.conjuncts().stream()).toList()
                : List.of(this);
    }

    Expr spanning(int newStart, int newEnd) {
        return new Expr(kind, name, value, args, select, newStart, newEnd);
    }

    /** Refuses a tree that would overflow the stack, or that aliases have multiplied beyond reason. */
    public Expr checked(SqlText text) {
        checkDepth(depth, text, start);
        checkSize(size, text, start);
        return this;
    }

    static void checkDepth(int depth, SqlText text, int position) {
        if (depth > MAX_DEPTH) {
            throw text.error(position, "an expression nests deeper than the limit of " + MAX_DEPTH, "simplify it");
        }
    }

    public static void checkSize(int size, SqlText text, int position) {
        if (size > MAX_SIZE) {
            throw text.error(position, "the query expands past the limit of 100,000 terms", "simplify it");
        }
    }

    /** The first node that passes the test, looking at a parent before its arguments. */
    public @Nullable Expr find(Predicate<Expr> test) {
        if (test.test(this)) {
            return this;
        }
        for (Expr arg : args) {
            Expr found = arg.find(test);
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    public boolean is(Kind expectedKind, String expectedName) {
        return kind == expectedKind && name.equals(expectedName);
    }

    /** Whether this is a column of any table, or a name that may be one. */
    public boolean isColumn() {
        return kind == Kind.NAME || kind == Kind.COLUMN || kind == Kind.FIELD;
    }

    /** The slot or table that the value numbers, or -1 if there is no value. */
    public int index() {
        return value instanceof Value.Int index ? (int) index.value() : -1;
    }

    public Select select() {
        return Objects.requireNonNull(select);
    }

    public Kind kind() {
        return kind;
    }

    public String name() {
        return name;
    }

    public Value value() {
        return value;
    }

    public List<Expr> args() {
        return args;
    }

    public Expr arg(int index) {
        return args.get(index);
    }

    public int start() {
        return start;
    }

    public int end() {
        return end;
    }

    /** The number of nodes. */
    public int size() {
        return size;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Expr that
                        && hash == that.hash
                        && kind == that.kind
                        && name.equals(that.name)
                        && value.equals(that.value)
                        && args.equals(that.args));
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
