package dev.orrery.sql.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One table of a FROM clause.
 *
 * @param alias the name that may qualify its columns, or nothing
 * @param columns new names for its first columns
 */
public record From(Input input, String alias, List<String> columns, Join join, int start) {
    /** Where its rows come from. */
    public sealed interface Input {}

    /** hosts, children or a table of WITH. */
    public record Named(String name) implements Input {}

    public record Derived(Select select) implements Input {}

    /** With {@code numbered}, a second column counts the items from 1. */
    public record Unnest(Expr list, boolean numbered) implements Input {}

    /** {@code rows} is a list of lists, each of {@code width} values. */
    public record Values(Expr rows, int width) implements Input {}

    /** How a table meets those before it. {@code using} holds bare names. */
    public record Join(boolean left, @Nullable Expr on, List<Expr> using) {
        static final Join CROSS = new Join(false, null, List.of());
    }

    static From of(Input input, String alias, int start) {
        return new From(input, alias, List.of(), Join.CROSS, start);
    }

    From joined(Join how) {
        return new From(input, alias, columns, how, start);
    }
}
