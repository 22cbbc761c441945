package dev.orrery.protocol.fold;

import dev.orrery.protocol.support.Hashes;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which hosts a zone has, in bounded space: a bottom-k sketch of the hashes of their names. It is exact for up to
 * {@link #SIZE} hosts, and a uniform sample of more. A count cannot tell a new host from one that returns; this can.
 *
 * <p>It has two sets. Members are alive or failed. The departed left or were forgotten, which explains why an earlier
 * sketch has them as members and this one does not.
 */
public final class NameSketch {
    public static final int SIZE = 64;

    private static final int[] NONE = {};

    public static final NameSketch EMPTY = new NameSketch(NONE, NONE);

    private final int[] members;
    private final int[] departed;

    /** Both are sorted. */
    private NameSketch(int[] members, int[] departed) {
        this.members = members;
        this.departed = departed;
    }

    public static NameSketch of(String host) {
        return new NameSketch(new int[] {(int) Hashes.of(host)}, NONE);
    }

    /** A host that is a member in one, and departed in another, is a member. */
    public static NameSketch union(Collection<NameSketch> sketches) {
        int[] members = smallest(sketches, sketch -> sketch.members);
        int[] departed = smallest(sketches, sketch -> sketch.departed);
        return new NameSketch(members, filter(departed, name -> !contains(members, name)));
    }

    public NameSketch plus(NameSketch other) {
        return union(List.of(this, other));
    }

    /** How many members it lists. */
    public int listed() {
        return members.length;
    }

    public boolean hasDeparted() {
        return departed.length > 0;
    }

    public boolean hasDeparted(String host) {
        return contains(departed, (int) Hashes.of(host));
    }

    /** The same hosts, once all have left or been forgotten. */
    public NameSketch allDeparted() {
        return union(List.of(new NameSketch(NONE, members), onlyDeparted()));
    }

    /** Its departed hosts alone. */
    public NameSketch onlyDeparted() {
        return new NameSketch(NONE, departed);
    }

    /** The members that another sketch certainly knows nothing of, and the departed that it does not list at all. */
    public NameSketch unknownTo(NameSketch other) {
        return new NameSketch(
                filter(members, name -> !mayContain(other.members, name) && !mayContain(other.departed, name)),
                filter(departed, name -> !contains(other.members, name) && !contains(other.departed, name)));
    }

    /** Whether this can take the place of an earlier sketch without a member vanishing. */
    public boolean accountsFor(NameSketch earlier) {
        return earlier.unknownTo(this).listed() == 0;
    }

    /** Equal for equal sketches. */
    public long hash() {
        long hash = members.length;
        for (int[] names : List.of(members, departed)) {
            for (int name : names) {
                hash = hash * 0x9E3779B97F4A7C15L + name;
            }
        }
        return Hashes.of(hash, departed.length);
    }

    public void write(ByteWriter out) {
        for (int[] names : List.of(members, departed)) {
            out.varint(names.length);
            Arrays.stream(names).forEach(out::fixed32);
        }
    }

    public static NameSketch read(ByteReader in) {
        return new NameSketch(readSet(in), readSet(in));
    }

    private static int[] readSet(ByteReader in) {
        int[] names = new int[in.upTo(SIZE)];
        for (int i = 0; i < names.length; i++) {
            names[i] = in.fixed32();
            if (i > 0 && names[i] <= names[i - 1]) {
                throw new MalformedException("a sketch of names is out of order");
            }
        }
        return names;
    }

    /** A full set says nothing about hashes above its last. */
    private static boolean mayContain(int[] names, int name) {
        return contains(names, name) || (names.length == SIZE && name > names[SIZE - 1]);
    }

    private static boolean contains(int[] names, int name) {
        return Arrays.binarySearch(names, name) >= 0;
    }

    private static int[] filter(int[] names, IntPredicate wanted) {
        return names.length == 0 ? NONE : IntStream.of(names).filter(wanted).toArray();
    }

    private static int[] smallest(Collection<NameSketch> sketches, Function<NameSketch, int[]> set) {
        int[] kept = new int[SIZE + 1];
        int size = 0;
        for (NameSketch sketch : sketches) {
            for (int name : set.apply(sketch)) {
                if (size == SIZE && name >= kept[SIZE - 1]) {
                    break;
                }
                int place = -Arrays.binarySearch(kept, 0, size, name) - 1;
                if (place >= 0) {
                    System.arraycopy(kept, place, kept, place + 1, size - place);
                    kept[place] = name;
                    size = Math.min(SIZE, size + 1);
                }
            }
        }
        return size == 0 ? NONE : Arrays.copyOf(kept, size);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof NameSketch that
                && Arrays.equals(members, that.members)
                && Arrays.equals(departed, that.departed);
    }

    @Override
    public int hashCode() {
        return 31 * Arrays.hashCode(members) + Arrays.hashCode(departed);
    }

    @Override
    public String toString() {
        return members.length + " members and " + departed.length + " departed";
    }
}
