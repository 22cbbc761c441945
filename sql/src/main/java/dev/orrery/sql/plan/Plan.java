package dev.orrery.sql.plan;

import dev.orrery.sql.Host;
import dev.orrery.sql.Query;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.OutOfSteps;
import java.util.HashSet;
import java.util.Set;

/** A planned query: what it reads, and the parts that {@link States} drives. */
public final class Plan {
    final Layout layout;
    final Lifter lifter;
    final Groups groups;
    final Finisher finisher;
    private final Query.Source source;
    private final Set<String> columns = new HashSet<>();

    Plan(Query.Source source, Layout layout, Lifter lifter, Groups groups, Finisher finisher) {
        this.source = source;
        this.layout = layout;
        this.lifter = lifter;
        this.groups = groups;
        this.finisher = finisher;
        for (Layout.Column column : layout.columns()) {
            columns.add(column.name());
        }
    }

    public Query.Source source() {
        return source;
    }

    public boolean reads(String column) {
        return !layout.stars().isEmpty() || columns.contains(column);
    }

    public boolean matches(Host host) {
        try {
            return lifter.matches(host, new Context(Context.HOST_STEPS));
        } catch (OutOfSteps e) {
            return false;
        }
    }
}
