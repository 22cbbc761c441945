package dev.orrery.sql.plan;

import org.jspecify.annotations.Nullable;

/**
 * The results of the subqueries that a standing query's hosts read, from {@link Query#bindings}. They are immutable, and
 * equal if a host would lift the same state with either.
 */
public final class Bindings {
    /** For a host that has yet to see any state of the fleet. */
    public static final Bindings NONE = new Bindings(BlockStates.NONE);

    final BlockStates progress;

    Bindings(BlockStates progress) {
        this.progress = progress;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Bindings that && progress.identity().equals(that.progress.identity());
    }

    @Override
    public int hashCode() {
        return progress.identity().hashCode();
    }
}
