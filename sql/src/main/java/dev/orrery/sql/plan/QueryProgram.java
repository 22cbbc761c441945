package dev.orrery.sql.plan;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.Result;
import dev.orrery.sql.State;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.OutOfSteps;
import dev.orrery.sql.eval.SubqueryTable;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** A planned query: its blocks, of which the last is the answer, and the passes in which hosts lift them. */
final class QueryProgram {

    private static final int FINISH_STEPS_PER_BYTE = 4;
    private static final String SETTLING =
            "the answer is still settling: some hosts have yet to use the present results of its subqueries";
    private static final String FLEET_WIDE = "the subqueries that hosts use cover the whole fleet, not only this zone";

    private final SqlText text;
    private final Limits limits;
    private final Query.Source source;
    private final List<Block> blocks;
    private final Block answer;
    private final List<CombinedState> passes = new ArrayList<>();

    private final SentTables sent;

    /** The numbers of the tables that are sent to hosts, and of the tables that those are computed from. */
    private final BitSet bound = new BitSet();

    private final CombinedState standing;
    private final BlockStates constants;
    private final Set<String> columns = new HashSet<>();
    private boolean readsAll;

    QueryProgram(SqlText text, Select select, Limits limits) {
        Planning planning = new Planning(text, limits);
        this.text = text;
        this.limits = limits;
        this.answer = planning.plan(select, Definitions.NONE, null);
        this.blocks = planning.blocks();
        Query.Source read = planning.source();
        if (read == null) {
            throw text.error(select.end(), "the query reads no hosts", "add FROM hosts");
        }
        this.source = read;
        List<Block> lifted = blocks.stream()
                .filter(Block::readsHosts)
                .sorted(Comparator.comparingInt(Block::pass))
                .toList();
        List<BitSet> byPass = new ArrayList<>();
        for (int pass = 1; pass <= lifted.get(lifted.size() - 1).pass(); pass++) {
            byPass.add(schedule(pass, lifted));
        }
        this.sent = new SentTables(blocks, byPass, limits.maxRows());
        for (int i = blocks.size() - 1; i >= 0; i--) {
            if (bound.get(i)) {
                bound.or(blocks.get(i).plan().reads.all());
            }
        }
        this.standing = new CombinedState(lifted, true, limits);
        this.constants = new BlockStates(blocks.size());
        evaluate(constants, block -> block.ready() == 0, planning.folding);
        constants.checked();
    }

    /** Adds a pass, and gives the tables that must be sent for it. */
    private BitSet schedule(int pass, List<Block> lifted) {
        List<Block> members =
                lifted.stream().filter(block -> block.pass() == pass).toList();
        BitSet tables = new BitSet();
        for (Block block : members) {
            block.plan().reads.lifting().stream()
                    .filter(table -> blocks.get(table).ready() > 0)
                    .forEach(tables::set);
            block.plan().layout.columns().forEach(column -> columns.add(column.name()));
            readsAll |= !block.plan().layout.stars().isEmpty();
        }
        passes.add(new CombinedState(members, false, limits));
        bound.or(tables);
        return tables;
    }

    Query.Source source() {
        return source;
    }

    boolean reads(String column) {
        return readsAll || columns.contains(column);
    }

    List<Integer> keyColumns() {
        List<OutputClauses.Column> outputs = answer.plan().finisher.columns();
        boolean spreads = outputs.stream().anyMatch(output -> output.excluded() != null);
        return IntStream.range(0, outputs.size())
                .filter(i -> !spreads && outputs.get(i).key())
                .boxed()
                .toList();
    }

    int passes() {
        return passes.size();
    }

    /** The states of one pass of a one-off query, from 1. */
    CombinedState pass(int pass) {
        return passes.get(pass - 1);
    }

    /** The states of a standing query. */
    CombinedState standing() {
        return standing;
    }

    /** What is known before the first pass. */
    BlockStates constants() {
        return constants;
    }

    /** Whether the host meets the outermost WHERE clause, which must need nothing from other hosts. */
    boolean matches(Host host) {
        if (passes() > 1) {
            throw new IllegalStateException("one host cannot decide a condition that has a subquery over hosts");
        }
        try {
            return answer.plan().lifter.matches(host, new Context(Context.HOST_STEPS).reading(constants.tables()));
        } catch (OutOfSteps e) {
            return false;
        }
    }

    /** Refuses a condition that one host cannot decide. */
    void checkFilter() {
        for (Block block : blocks) {
            if (block.readsHosts() && block.number() != answer.number()) {
                throw text.error(
                        block.start(),
                        "a filter cannot hold a subquery over hosts",
                        "run that query first, and pass its answer as a parameter");
            }
        }
    }

    /** What is known after a pass of a one-off query, other than the last, has produced this state. */
    BlockStates after(int pass, BlockStates before, State state) {
        BlockStates known = with(pass, before, state);
        evaluate(known, block -> block.ready() <= pass, finishing());
        return known.checked();
    }

    /** Adds the states of a pass to what is known, without computing any tables. */
    BlockStates with(int pass, BlockStates before, State state) {
        BlockStates known = before.copy();
        pass(pass).split(state, known.states());
        return known;
    }

    /** Adds the states of a standing query to what is known, without computing any tables. */
    BlockStates withAll(BlockStates before, State state) {
        BlockStates known = before.copy();
        standing.split(state, known.states());
        return known;
    }

    /**
     * Computes the tables that the hosts of a standing query read, from its state over the whole fleet. Every host does
     * this, so it has one host's budget of steps.
     */
    BlockStates bind(State state) {
        BlockStates known = withAll(constants, state);
        evaluate(known, block -> bound.get(block.number()), new Context(Context.HOST_STEPS));
        sent.pin(known);
        if (!standing.fits(state, block -> bound.get(block.number()), known)) {
            known.unsettle();
        }
        Arrays.fill(known.states(), null);
        return known;
    }

    /** The answer of a standing query, over the fleet that {@code bindings} came from or over a zone of it. */
    Result finish(State state, BlockStates bindings, boolean wholeFleet) {
        BlockStates known = withAll(bindings.checked(), state);
        if (!standing.fits(state, block -> true, known)) {
            known.unsettle();
        }
        if (known.isSettling()) {
            known.warnings().add(SETTLING);
        }
        if (!wholeFleet && passes() > 1) {
            known.warnings().add(FLEET_WIDE);
        }
        return finish(known);
    }

    /** The answer, given every block's state. It modifies the argument, which must not be used again. */
    Result finish(BlockStates known) {
        Context context = finishing();
        evaluate(known, block -> true, context);
        List<Value[]> rows = Objects.requireNonNull(known.checked().tables()[answer.number()])
                .rows();
        try {
            return answer.plan().finisher.result(rows, known.warnings(), known.isSettling(), context);
        } catch (OutOfSteps e) {
            throw tooCostly(context);
        }
    }

    SentTables sent() {
        return sent;
    }

    Result explain(BlockStates known) {
        return new Explanation(text, blocks, limits).of(known);
    }

    /** Works out the wanted tables that are not yet known. One that fails stays unknown, as do those that read it. */
    private void evaluate(BlockStates known, Predicate<Block> wanted, Context context) {
        context.reading(known.tables());
        for (Block block : blocks) {
            int number = block.number();
            if (wanted.test(block)
                    && known.tables()[number] == null
                    && known.knows(block.plan().reads.all())) {
                try {
                    known.tables()[number] = table(block, known, context);
                } catch (SqlException e) {
                    known.fail(e);
                } catch (OutOfSteps e) {
                    known.fail(tooCostly(context));
                }
            }
        }
    }

    private SubqueryTable table(Block block, BlockStates known, Context context) {
        SubqueryTable table;
        try {
            State state = known.states()[block.number()];
            table = block.states()
                    .finish(state == null ? block.states().merge(List.of()) : state, context, known.warnings());
        } catch (SqlException e) {
            boolean placed = e.position() >= 0 || block.number() == answer.number();
            throw placed ? e : text.error(block.start(), "a subquery failed", String.valueOf(e.getMessage()));
        }
        if (block.use() == Block.Use.ONE_ROW && table.rows().size() > 1) {
            throw text.error(
                    block.start(),
                    "a subquery that stands for one value gives more than one row",
                    "use IN, an aggregate or LIMIT 1");
        }
        return table;
    }

    private Context finishing() {
        return new Context(2 * Context.HOST_STEPS + (long) FINISH_STEPS_PER_BYTE * limits.maxStateBytes());
    }

    private static SqlException tooCostly(Context context) {
        return new SqlException(
                "finishing the answer takes more than the limit of " + States.grouped(context.budget())
                        + " steps; select less, or simplify the expressions",
                -1);
    }
}
