package dev.orrery.sql.plan;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.OutOfSteps;
import dev.orrery.sql.eval.Range;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Records which subquery results (bindings) a block's state is exact for. States that were computed from different
 * results still merge, so that there is always an answer. The merged stamp then matches only the results, if any, for
 * which every host would have computed the same state.
 *
 * @param ranges one that pins the tables that hosts read as they are, then one for each of the block's thresholds
 */
record BindingStamp(List<Range> ranges) {
    /** How many ranges the block's stamp has. A block of the first pass reads no subquery, and has none. */
    static int width(Block block) {
        return block.pass() < 2 ? 0 : 1 + block.plan().thresholds.size();
    }

    static BindingStamp of(Block block, Range each) {
        return new BindingStamp(Collections.nCopies(width(block), each));
    }

    /** For a host that has just lifted the block. */
    static BindingStamp lifted(Block block, BlockStates known, Context context) {
        return new BindingStamp(IntStream.range(0, width(block))
                .mapToObj(i -> i == 0 ? known.pin(block) : context.range(i - 1))
                .toList());
    }

    static BindingStamp merge(Block block, List<BindingStamp> stamps) {
        Range[] merged = new Range[width(block)];
        Arrays.fill(merged, Range.ALL);
        for (BindingStamp stamp : stamps) {
            for (int i = 0; i < merged.length; i++) {
                merged[i] = merged[i].and(stamp.ranges.get(i));
            }
        }
        return new BindingStamp(List.of(merged));
    }

    static BindingStamp read(Block block, ByteReader in) {
        return new BindingStamp(
                Stream.generate(() -> Range.read(in)).limit(width(block)).toList());
    }

    void write(ByteWriter out) {
        ranges.forEach(range -> range.write(out));
    }

    /** Whether every host would compute the same state from the known tables. */
    boolean fits(Block block, BlockStates known, Context context) {
        if (ranges.isEmpty() || ranges.get(0).equals(Range.ALL)) {
            return true;
        } else if (known.pin(block).equals(Range.EMPTY) || !ranges.get(0).equals(known.pin(block))) {
            return false;
        }
        try {
            return IntStream.range(1, ranges.size())
                    .allMatch(i -> ranges.get(i).equals(Range.ALL)
                            || ranges.get(i)
                                    .contains(block.plan().thresholds.get(i - 1).in(context)));
        } catch (OutOfSteps e) {
            return false;
        }
    }
}
