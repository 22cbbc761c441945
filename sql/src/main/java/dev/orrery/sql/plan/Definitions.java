package dev.orrery.sql.plan;

import dev.orrery.sql.syntax.From;
import dev.orrery.sql.syntax.Select;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The WITH tables that are visible at some place in a query, as a linked list: one definition, and those that it can
 * see.
 */
final class Definitions {
    static final Definitions NONE = new Definitions(null, null);

    private final Select.@Nullable Definition definition;
    private final @Nullable Definitions earlier;
    private @Nullable Boolean streams;
    private @Nullable Block block;

    private Definitions(Select.@Nullable Definition definition, @Nullable Definitions earlier) {
        this.definition = definition;
        this.earlier = earlier;
    }

    /** These, and those of the SELECT's own WITH. */
    Definitions inside(Select select) {
        Definitions all = this;
        for (Select.Definition added : select.with()) {
            all = new Definitions(added, all);
        }
        return all;
    }

    @Nullable
    Definitions find(String name) {
        if (definition == null) {
            return null;
        }
        return definition.name().equals(name) ? this : earlier().find(name);
    }

    Select.Definition definition() {
        return Objects.requireNonNull(definition);
    }

    Definitions earlier() {
        return Objects.requireNonNull(earlier);
    }

    /** Planned once, however often it is named. */
    Block block(Supplier<Block> plan) {
        if (block == null) {
            block = plan.get();
        }
        return block;
    }

    /** Whether a SELECT that stands here has rows for each host, rather than a bounded table. */
    boolean streams(Select select) {
        if (select.distinct() || select.isPaged() || Planner.isAggregated(select)) {
            return false;
        }
        return readsHosts(select);
    }

    /** Whether the FROM clause of a SELECT that stands here has rows for each host. */
    boolean readsHosts(Select select) {
        Definitions visible = inside(select);
        return select.from().stream().anyMatch(from -> visible.streams(from.input()));
    }

    boolean streams(From.Input input) {
        if (input instanceof From.Named named) {
            Definitions found = find(named.name());
            return found == null || found.streams();
        }
        return input instanceof From.Derived derived && streams(derived.select());
    }

    private boolean streams() {
        if (streams == null) {
            streams = earlier().streams(definition().select());
        }
        return streams;
    }
}
