package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.api.internal.Excerpt;
import dev.orrery.base.MemoryMeter;
import dev.orrery.sql.Limits;
import dev.orrery.sql.State;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.CorrelatedSubquery;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The blocks of a query as they are planned, innermost first, and the limits that hold for all of them together. */
final class Planning {
    private static final int MAX_SELECTS = 128;
    private static final int MAX_PASSES = 8;
    private static final int TERM_BYTES = 96;
    private static final int SELECT_BYTES = 2048;

    final SqlText text;
    final Context folding = Context.forConstants();
    final List<CorrelatedSubquery> routines = new ArrayList<>();
    private final Limits limits;
    private final List<Block> blocks = new ArrayList<>();
    private Query.@Nullable Source source;
    private int selects;
    private int terms;
    private int writtenTerms;

    Planning(SqlText text, Limits limits) {
        this.text = text;
        this.limits = limits;
    }

    List<Block> blocks() {
        return List.copyOf(blocks);
    }

    Query.@Nullable Source source() {
        return source;
    }

    Block plan(Select select, Definitions definitions, @Nullable FromScope outer) {
        Joins joins = new Joins(this, new Input(text), select, definitions, outer, false);
        return plan(joins.expanded(select), joins, Block.Use.TABLE);
    }

    Block plan(Select select, Joins joins, Block.Use use) {
        return block(select, Planner.plan(this, joins.prepared(select), joins, use), use);
    }

    /** Registers a correlated subquery, and returns its number. */
    int routine(Plan plan) {
        States states = new States(plan, limits);
        State none = states.merge(List.of());
        routines.add(new CorrelatedSubquery() {
            @Override
            public BitSet tables() {
                return plan.reads.all();
            }

            @Override
            public List<Value[]> run(Context context, Set<String> warnings) {
                return states.finish(none, context, warnings).rows();
            }
        });
        return routines.size() - 1;
    }

    /** A block goes in the first pass by which the tables that its hosts read are known. */
    Block block(Select select, Plan plan, Block.Use use) {
        int pass = plan.finisher.readsHosts() ? ready(plan.reads.lifting()) + 1 : 0;
        if (pass > MAX_PASSES) {
            throw text.error(
                    select.start(),
                    "the query needs more than the limit of " + MAX_PASSES + " passes",
                    "nest fewer subqueries over hosts");
        }
        int ready = Math.max(pass, ready(plan.reads.all()));
        Block block = new Block(
                blocks.size(), plan, new States(plan, limits), use, pass, ready, select.start(), select.end());
        blocks.add(block);
        return block;
    }

    void read(String table, int position) {
        Query.Source named = switch (table) {
            case "hosts" -> Query.Source.HOSTS;
            case "children" -> Query.Source.CHILDREN;
            default -> throw text.error(position, "there is no table " + Excerpt.of(table), "use hosts or children");
        };
        if (source != null && source != named) {
            throw text.error(position, "one query cannot read both hosts and children", "run a query for each");
        }
        source = named;
    }

    void countSelect(int position) {
        MemoryMeter.charge(SELECT_BYTES);
        if (++selects > MAX_SELECTS) {
            throw text.error(
                    position,
                    "with its WITH tables written out, the query passes the limit of " + MAX_SELECTS + " SELECTs",
                    "simplify it");
        }
    }

    /**
     * Counts an expression's terms. Expanding aliases can make a short query huge, so the limit applies to the whole
     * query as well as to each expression.
     */
    Expr counted(Expr expr) {
        terms += expr.size();
        Expr.checkSize(terms, text, expr.start());
        MemoryMeter.charge((long) TERM_BYTES * expr.size());
        return expr;
    }

    /** Counts an expression as it was written, before any work is spent on it. */
    Expr written(Expr expr) {
        writtenTerms += expr.size();
        Expr.checkSize(writtenTerms, text, expr.start());
        return expr;
    }

    private int ready(BitSet tables) {
        return tables.stream().map(table -> blocks.get(table).ready()).max().orElse(0);
    }
}
