package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The edits that turn one array of bytes into another. Each edit keeps some bytes, drops some and inserts others, and
 * what follows the last is kept. No byte is used twice, so a result is never larger than its source and patch together.
 */
public final class BytePatch {
    /** Past this many, the slices of a result are copied into one array. */
    private static final int MAX_SLICES = 1024;

    private record Slice(byte[] bytes, int offset, int length) {}

    private final byte[] edits;

    private BytePatch(byte[] edits) {
        this.edits = edits;
    }

    /** Null if it would take more than the given bytes. */
    static @Nullable BytePatch between(byte[] source, byte[] target, int maxBytes) {
        byte[] edits = ByteDiff.edits(source, target, maxBytes);
        return edits == null || edits.length > maxBytes ? null : new BytePatch(edits);
    }

    /** Applies patches in turn, without building the versions between. Null if one reaches past the end of its source. */
    static byte @Nullable [] apply(byte[] source, List<BytePatch> patches) {
        Deque<Slice> slices = new ArrayDeque<>(List.of(new Slice(source, 0, source.length)));
        for (BytePatch patch : patches) {
            slices = patch.apply(slices);
            if (slices == null) {
                return null;
            }
        }
        return join(slices);
    }

    private @Nullable Deque<Slice> apply(Deque<Slice> source) {
        Deque<Slice> result = new ArrayDeque<>();
        Deque<Slice> recent = new ArrayDeque<>();
        for (ByteReader in = new ByteReader(edits); in.remaining() > 0; ) {
            if (!take(source, in.upTo(Integer.MAX_VALUE), recent) || !take(source, in.upTo(Integer.MAX_VALUE), null)) {
                return null;
            }
            byte[] inserted = in.bytes();
            recent.add(new Slice(inserted, 0, inserted.length));
            joinIfMany(recent, result);
        }
        recent.addAll(source);
        joinIfMany(recent, result);
        result.addAll(recent);
        return result;
    }

    private static void joinIfMany(Deque<Slice> recent, Deque<Slice> result) {
        if (recent.size() > MAX_SLICES) {
            byte[] joined = join(recent);
            result.add(new Slice(joined, 0, joined.length));
            recent.clear();
        }
    }

    /** Removes bytes from the front of some slices. Returns whether there were enough. */
    private static boolean take(Deque<Slice> from, int bytes, @Nullable Deque<Slice> into) {
        int left = bytes;
        while (left > 0 && !from.isEmpty()) {
            Slice slice = from.remove();
            int length = Math.min(left, slice.length);
            if (length < slice.length) {
                from.addFirst(new Slice(slice.bytes, slice.offset + length, slice.length - length));
            }
            if (into != null) {
                into.add(new Slice(slice.bytes, slice.offset, length));
            }
            left -= length;
        }
        return left == 0;
    }

    private static byte[] join(Deque<Slice> slices) {
        byte[] joined = new byte[slices.stream().mapToInt(Slice::length).sum()];
        int position = 0;
        for (Slice slice : slices) {
            System.arraycopy(slice.bytes, slice.offset, joined, position, slice.length);
            position += slice.length;
        }
        return joined;
    }

    public int sizeBytes() {
        return edits.length;
    }

    void write(ByteWriter out) {
        out.bytes(edits);
    }

    /** Whatever it accepts can be applied without an exception. */
    static BytePatch read(ByteReader in) {
        byte[] edits = in.bytes();
        for (ByteReader edit = new ByteReader(edits); edit.remaining() > 0; ) {
            edit.upTo(Integer.MAX_VALUE);
            int dropped = edit.upTo(Integer.MAX_VALUE);
            byte[] inserted = edit.bytes();
            if (dropped == 0 && inserted.length == 0) {
                throw new MalformedException("a patch has an edit that changes nothing");
            }
        }
        return new BytePatch(edits);
    }
}
