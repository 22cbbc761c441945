package dev.orrery.sql.plan;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.Host;
import dev.orrery.sql.eval.Order;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The data that a state carries so that warnings can be written at the end. Normally it is just a few flags, each set
 * if it is true at any host.
 *
 * @param invalidValues the values left out, by site
 * @param ranks the ordered values that are not numbers, by {@link #rankId}
 * @param matched for {@code LEFT JOIN hosts}, the rows on the left that some host matched
 */
record WarningData(BitSet flags, List<HostCount> invalidValues, List<HostCount> ranks, BitSet matched) {
    /** This flag is never set, so that a failed state can be recognized by its first byte. */
    static final int FAILED_FLAG = 0;

    static final int ANY_HOST_FLAG = 2;
    static final int FIRST_FREE_FLAG = 3;

    /** One more than are shown, to know that there are more. */
    static final int MAX_INVALID_VALUES = 17;

    private static final BitSet NO_ROWS = new BitSet();
    private static final int TALLIES_FLAG = 1;

    static int rankId(int index, Order.Rank rank) {
        return index * Order.Rank.CODES + rank.code();
    }

    static WarningData merge(List<WarningData> parts) {
        BitSet flags = new BitSet();
        BitSet matched = NO_ROWS;
        for (WarningData part : parts) {
            flags.or(part.flags);
            if (!part.matched.isEmpty()) {
                matched = matched.isEmpty() ? new BitSet() : matched;
                matched.or(part.matched);
            }
        }
        if (!flags.get(TALLIES_FLAG)) {
            return new WarningData(flags, List.of(), List.of(), matched);
        }
        return new WarningData(
                flags,
                HostCount.merge(parts.stream().map(WarningData::invalidValues).toList(), MAX_INVALID_VALUES),
                HostCount.merge(parts.stream().map(WarningData::ranks).toList(), Long.MAX_VALUE),
                matched);
    }

    void write(ByteWriter out, Layout layout) {
        out.raw(Arrays.copyOf(flags.toByteArray(), flagBytes(layout)));
        if (layout.outer()) {
            out.bytes(matched.toByteArray());
        }
        if (flags.get(TALLIES_FLAG)) {
            out.list(invalidValues, HostCount::write).list(ranks, HostCount::write);
        }
    }

    static WarningData read(ByteReader in, Layout layout) {
        BitSet flags = new BitSet();
        for (int i = 0; i < flagBytes(layout); i++) {
            for (int bits = in.u8(); bits != 0; bits &= bits - 1) {
                flags.set(i * Byte.SIZE + Integer.numberOfTrailingZeros(bits));
            }
        }
        BitSet matched = layout.outer() ? BitSet.valueOf(in.bytes()) : NO_ROWS;
        if (flags.length() > layout.flags()) {
            throw new MalformedException("a state has a flag that its query lacks");
        } else if (!flags.get(TALLIES_FLAG)) {
            return new WarningData(flags, List.of(), List.of(), matched);
        }
        List<HostCount> invalidValues = HostCount.read(in, layout.sites().size(), MAX_INVALID_VALUES);
        return new WarningData(
                flags,
                invalidValues,
                HostCount.read(in, layout.ranked().size() * Order.Rank.CODES, Long.MAX_VALUE),
                matched);
    }

    static int flagBytes(Layout layout) {
        return (layout.flags() + Byte.SIZE - 1) / Byte.SIZE;
    }

    /** Collects one host's warning data. */
    static final class Builder {
        private final BitSet flags = new BitSet();
        private final BitSet rankIds = new BitSet();
        private @Nullable BitSet matched;

        BitSet matched() {
            matched = matched == null ? new BitSet() : matched;
            return matched;
        }

        void flag(int flag) {
            if (flag != Layout.NO_FLAG) {
                flags.set(flag);
            }
        }

        void rank(int index, Layout.Ranked ranked, Order.Rank rank) {
            if (rank == Order.Rank.NUMBER) {
                flags.set(ranked.numberFlag());
            } else if (rank != Order.Rank.NULL) {
                rankIds.set(rankId(index, rank));
            }
        }

        WarningData build(@Nullable Host host, Map<Integer, String> invalidValues) {
            flags.set(ANY_HOST_FLAG, host != null);
            BitSet rows = matched == null ? NO_ROWS : matched;
            if (invalidValues.isEmpty() && rankIds.isEmpty()) {
                return new WarningData(flags, List.of(), List.of(), rows);
            }
            flags.set(TALLIES_FLAG);
            String name = host == null ? "none" : host.get("name").display();
            return new WarningData(
                    flags,
                    invalidValues.entrySet().stream()
                            .limit(MAX_INVALID_VALUES)
                            .map(invalid -> HostCount.of(invalid.getKey(), name, invalid.getValue()))
                            .toList(),
                    rankIds.stream().mapToObj(id -> HostCount.of(id, name, "")).toList(),
                    rows);
        }
    }
}
