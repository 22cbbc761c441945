package dev.orrery.sql.fold;

import dev.orrery.sql.syntax.Expr;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call of an aggregate, ready to plan.
 *
 * @param inputs what each host evaluates and hands to the fold
 * @param ranked those inputs whose order decides the result, so that mixed types in them deserve a warning
 */
public record Aggregate(
        Fold<?> fold,
        List<Expr> inputs,
        List<Expr> ranked,
        @Nullable Expr filter) {}
