package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteWriter;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds the edits of a {@link BytePatch}. Equal states have equal bytes and list their rows in order, so the edits
 * are the rows that changed, whatever the query.
 *
 * <p>As in xdelta, it follows equal bytes for as long as it can, and then finds its place again through a hash table of
 * the old bytes' blocks. Of those matches it keeps the longest chain that is in order in both arrays.
 */
final class ByteDiff {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    /** Blocks overlap, so that the few bytes that tell similar rows apart lie whole in one of them. */
    private static final int BLOCK_BYTES = 32;

    private static final int STRIDE_BYTES = 16;

    /** A shorter match saves less than its edit costs. */
    private static final int MIN_MATCH_BYTES = 6;

    private static final int MAX_MATCHES = 1 << 16;
    private static final int SUFFIX_STEP_BYTES = 256;

    /** Equal bytes in both arrays, as the last of a chain that has {@code chainBytes} in all. */
    private record Match(
            int source,
            int target,
            int length,
            int chainBytes,
            @Nullable Match previous) {
        int sourceEnd() {
            return source + length;
        }
    }

    private final byte[] source;
    private final byte[] target;

    /** Where the bytes that both arrays end with begin. */
    private final int sourceEnd;

    private final int targetEnd;

    /** The best chain for each end in the source. One that ends later is longer. */
    private final NavigableMap<Integer, Match> chains = new TreeMap<>();

    /** By hash, one more than the position of a source block. Null until it is needed. */
    private int @Nullable [] blocks;

    /** The first position of the target that has not been looked up in {@link #blocks}. */
    private int lookedUpTo;

    private ByteDiff(byte[] source, byte[] target) {
        this.source = source;
        this.target = target;
        int suffix = commonSuffix(source, target);
        this.sourceEnd = source.length - suffix;
        this.targetEnd = target.length - suffix;
        chains.put(0, new Match(0, 0, 0, 0, null));
    }

    /** Null if the edits would take more than about the given bytes. */
    static byte @Nullable [] edits(byte[] source, byte[] target, int maxBytes) {
        ByteDiff diff = new ByteDiff(source, target);
        return diff.findMatches(maxBytes) ? diff.write() : null;
    }

    private static int commonSuffix(byte[] one, byte[] other) {
        int most = Math.min(one.length, other.length);
        int suffix = 0;
        for (int step : new int[] {SUFFIX_STEP_BYTES, 1}) {
            while (suffix + step <= most
                    && Arrays.equals(
                            one,
                            one.length - suffix - step,
                            one.length - suffix,
                            other,
                            other.length - suffix - step,
                            other.length - suffix)) {
                suffix += step;
            }
        }
        return suffix;
    }

    private boolean findMatches(int maxUnmatched) {
        int shift = 0;
        int unmatched = 0;
        int matches = 0;
        int position = 0;
        while (position < targetEnd && unmatched <= maxUnmatched + BLOCK_BYTES && matches < MAX_MATCHES) {
            int start = bestSource(position, position + shift);
            int length = matchLength(start, position);
            if (length < MIN_MATCH_BYTES) {
                position++;
                unmatched++;
            } else {
                addMatch(start, position, length);
                matches++;
                shift = start - position;
                position += length;
            }
        }
        return position == targetEnd;
    }

    /** The start of the longest match for a position: the expected one, or that of any block that covers the position. */
    private int bestSource(int position, int expected) {
        int best = expected;
        int bestLength = matchLength(expected, position);
        // A state begins with counts that change in place, which is no reason to build the table.
        if (position < STRIDE_BYTES || position + bestLength == targetEnd) {
            return best;
        }
        int last = Math.min(position, target.length - BLOCK_BYTES);
        for (int block = Math.max(lookedUpTo, position - BLOCK_BYTES + 1); block <= last; block++) {
            int[] table = blocks(expected);
            int found = table[slot(target, block, table)] - 1;
            int start = found + position - block;
            int length = found < 0 || start == best ? 0 : matchLength(start, position);
            if (length > bestLength) {
                best = start;
                bestLength = length;
            }
        }
        lookedUpTo = position + 1;
        return best;
    }

    private int matchLength(int start, int position) {
        if (start >= sourceEnd || source[start] != target[position]) {
            return 0;
        }
        int length = Arrays.mismatch(source, start, sourceEnd, target, position, targetEnd);
        return length < 0 ? targetEnd - position : length;
    }

    /** It leaves out the blocks that were passed before it was first needed. Of equal blocks it has the first. */
    private int[] blocks(int passed) {
        if (blocks == null) {
            int first = Math.max(0, passed - 2 * BLOCK_BYTES);
            blocks = new int[Integer.highestOneBit(Math.max(0, sourceEnd - first) / STRIDE_BYTES + 1) * 4];
            for (int block = Math.min(sourceEnd, source.length - BLOCK_BYTES); block >= first; block -= STRIDE_BYTES) {
                blocks[slot(source, block, blocks)] = block + 1;
            }
        }
        return blocks;
    }

    private static int slot(byte[] bytes, int block, int[] table) {
        long hash = 0;
        for (int offset = 0; offset < BLOCK_BYTES; offset += Long.BYTES) {
            hash = (hash ^ (hash >>> 32) ^ (long) LONGS.get(bytes, block + offset)) * 0x9E3779B97F4A7C15L;
        }
        return (int) (hash >>> Long.numberOfLeadingZeros(table.length - 1L));
    }

    private void addMatch(int start, int position, int length) {
        int end = start + length;
        Match before = chains.floorEntry(start).getValue();
        Match match = new Match(start, position, length, before.chainBytes + length, before);
        Match overlapping = chains.lowerEntry(end).getValue();
        int rest = end - overlapping.sourceEnd();
        if (rest < length && overlapping.chainBytes + rest > match.chainBytes) {
            match = new Match(end - rest, position + length - rest, rest, overlapping.chainBytes + rest, overlapping);
        }
        if (match.chainBytes > chains.floorEntry(end).getValue().chainBytes) {
            chains.put(end, match);
            Map.Entry<Integer, Match> later = chains.higherEntry(end);
            while (later != null && later.getValue().chainBytes <= match.chainBytes) {
                chains.remove(later.getKey());
                later = chains.higherEntry(end);
            }
        }
    }

    /** An edit for each gap between the chain's matches, less the bytes at its ends that are equal after all. */
    private byte[] write() {
        Deque<Match> chain = new ArrayDeque<>();
        chain.add(new Match(sourceEnd, targetEnd, 0, 0, null));
        for (Match match = chains.lastEntry().getValue(); match != null; match = match.previous) {
            chain.addFirst(match);
        }
        ByteWriter out = new ByteWriter();
        int editedTo = 0;
        int dropFrom = 0;
        int insertFrom = 0;
        for (Match match : chain) {
            int dropTo = match.source;
            int insertTo = match.target;
            while (dropFrom < dropTo && insertFrom < insertTo && source[dropFrom] == target[insertFrom]) {
                dropFrom++;
                insertFrom++;
            }
            while (dropFrom < dropTo && insertFrom < insertTo && source[dropTo - 1] == target[insertTo - 1]) {
                dropTo--;
                insertTo--;
            }
            if (dropFrom < dropTo || insertFrom < insertTo) {
                out.varint(dropFrom - editedTo).varint(dropTo - dropFrom).varint(insertTo - insertFrom);
                out.raw(target, insertFrom, insertTo - insertFrom);
                editedTo = dropTo;
            }
            dropFrom = match.sourceEnd();
            insertFrom = match.target + match.length;
        }
        return out.toByteArray();
    }
}
