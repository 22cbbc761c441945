package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.sql.Limits;
import dev.orrery.sql.Result;
import dev.orrery.sql.State;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A table of a query's blocks, in the order in which they run: what each sends through the network, and how much. */
record Explanation(SqlText text, List<Block> blocks, Limits limits) {
    private static final List<String> COLUMNS = List.of("step", "pass", "query", "uses", "holds", "max_bytes", "bytes");

    Result of(BlockStates known) {
        // A block that only finishes late still shows with the pass in which hosts lift it.
        List<Block> ordered = blocks.stream()
                .sorted(Comparator.comparingInt(block -> block.readsHosts() ? 2 * block.pass() : 2 * block.ready() + 1))
                .toList();
        List<Integer> numbers = ordered.stream().map(Block::number).toList();
        List<List<Value>> rows = new ArrayList<>();
        for (Block block : ordered) {
            State state = known.states()[block.number()];
            List<Integer> uses = block.plan().reads.all().stream()
                    .map(table -> numbers.indexOf(table) + 1)
                    .sorted()
                    .boxed()
                    .toList();
            boolean travels = block.readsHosts();
            rows.add(List.of(
                    Value.of(rows.size() + 1),
                    travels ? Value.of(block.pass()) : Value.NULL,
                    Value.of(text.quote(block.start(), block.end())),
                    Value.of(uses),
                    Value.of(
                            travels
                                    ? block.plan().holds
                                    : block.ready() == 0
                                            ? "nothing: a constant"
                                            : "nothing: worked out after pass " + block.ready()),
                    Value.of(travels ? maxBytes(block.plan()) : 0),
                    state == null ? Value.NULL : Value.of(block.states().encode(state).length)));
        }
        List<String> warnings = blocks.stream()
                .map(block -> block.states().failure(known.states()[block.number()]))
                .flatMap(Optional::stream)
                .distinct()
                .toList();
        return new Result(COLUMNS, rows, warnings, false);
    }

    private long maxBytes(Plan plan) {
        long groups = plan.groups.maxBytes();
        return groups < 0 || plan.layout.outer()
                ? limits.maxStateBytes()
                : Math.min(limits.maxStateBytes(), groups + WarningData.flagBytes(plan.layout));
    }
}
