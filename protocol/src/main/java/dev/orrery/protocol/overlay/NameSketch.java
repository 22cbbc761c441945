package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Which hosts a zone has, in bounded space: a bottom-k sketch of the hashes of their names. It is exact for up to
 * {@link #SIZE} hosts, and a uniform sample of more. A count cannot tell a new host from one that returns; this can.
 *
 * <p>It has two sets. Members are alive or failed. The departed left or were forgotten, which explains why an earlier
 * sketch has them as members and this one does not. Each host has the number of its run, so that the departure of one
 * run does not explain the absence of a later one.
 */
public final class NameSketch {
    public static final int SIZE = 64;

    private static final long[] NONE = {};
    private static final int NO_RUN = -1;

    public static final NameSketch EMPTY = new NameSketch(NONE, NONE);

    /** Sorted. Each has the hash of a name in its high half, and a run in its low half. */
    private final long[] members;

    private final long[] departed;

    private NameSketch(long[] members, long[] departed) {
        this.members = members;
        this.departed = departed;
    }

    public static NameSketch of(String host, int run) {
        return new NameSketch(new long[] {entry(hash(host), run)}, NONE);
    }

    /** A host that is a member in one, and departed in another, is a member. */
    public static NameSketch union(Collection<NameSketch> sketches) {
        long[] members = smallest(sketches, sketch -> sketch.members);
        long[] departed = smallest(sketches, sketch -> sketch.departed);
        return new NameSketch(members, filter(departed, host -> runOf(members, name(host)) == NO_RUN));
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
        return runOf(departed, hash(host)) != NO_RUN;
    }

    /** A number for the host's next run, above any that is listed. */
    public int nextRun(String host) {
        int last = Math.max(runOf(members, hash(host)), runOf(departed, hash(host)));
        return last == Integer.MAX_VALUE ? last : last + 1;
    }

    /** The same hosts, once all have left or been forgotten. */
    public NameSketch allDeparted() {
        return new NameSketch(NONE, members).plus(onlyDeparted());
    }

    /** Its departed hosts alone. */
    public NameSketch onlyDeparted() {
        return new NameSketch(NONE, departed);
    }

    /** The hosts that another sketch certainly knows nothing of. */
    public NameSketch unknownTo(NameSketch other) {
        NameSketch unseen = unseenBy(other);
        return new NameSketch(filter(unseen.members, host -> reaches(other.departed, host)), unseen.departed);
    }

    /** The same, and also those of which the other cannot say whether they have departed, because it lists too many that have. */
    public NameSketch unseenBy(NameSketch other) {
        LongPredicate unlisted =
                host -> runOf(other.members, name(host)) == NO_RUN && runOf(other.departed, name(host)) < run(host);
        return new NameSketch(
                filter(members, unlisted.and(host -> reaches(other.members, host))), filter(departed, unlisted));
    }

    /** Whether this can take the place of an earlier sketch without a member vanishing. */
    public boolean accountsFor(NameSketch earlier) {
        return earlier.unknownTo(this).listed() == 0;
    }

    /** Equal for equal sketches, on every host. */
    public long hash() {
        return Hashes.of(mix(members), mix(departed));
    }

    public void write(ByteWriter out) {
        for (long[] hosts : List.of(members, departed)) {
            out.varint(hosts.length);
            for (long host : hosts) {
                out.fixed32(name(host)).varint(run(host));
            }
        }
    }

    public static NameSketch read(ByteReader in) {
        return new NameSketch(readSet(in), readSet(in));
    }

    private static long[] readSet(ByteReader in) {
        long[] hosts = new long[in.upTo(SIZE)];
        for (int i = 0; i < hosts.length; i++) {
            hosts[i] = entry(in.fixed32(), in.upTo(Integer.MAX_VALUE));
            if (i > 0 && name(hosts[i]) <= name(hosts[i - 1])) {
                throw new MalformedException("a sketch of names is out of order");
            }
        }
        return hosts.length == 0 ? NONE : hosts;
    }

    private static int hash(String host) {
        return (int) Hashes.of(host);
    }

    private static long entry(int name, int run) {
        return (long) name << Integer.SIZE | run;
    }

    private static int name(long entry) {
        return (int) (entry >> Integer.SIZE);
    }

    private static int run(long entry) {
        return (int) entry;
    }

    private static long mix(long[] hosts) {
        long hash = hosts.length;
        for (long host : hosts) {
            hash = Long.rotateLeft(hash * 0x9E3779B97F4A7C15L, 23) + host;
        }
        return hash;
    }

    /** A full set says nothing about hashes above its last. */
    private static boolean reaches(long[] hosts, long host) {
        return hosts.length < SIZE || name(host) <= name(hosts[SIZE - 1]);
    }

    /** Where the name is, or would be. */
    private static int place(long[] hosts, int size, int name) {
        int index = Arrays.binarySearch(hosts, 0, size, entry(name, 0));
        return index < 0 ? -index - 1 : index;
    }

    private static int runOf(long[] hosts, int name) {
        int place = place(hosts, hosts.length, name);
        return place < hosts.length && name(hosts[place]) == name ? run(hosts[place]) : NO_RUN;
    }

    private static long[] filter(long[] hosts, LongPredicate wanted) {
        return hosts.length == 0 ? NONE : Arrays.stream(hosts).filter(wanted).toArray();
    }

    /** With the latest run of each. */
    private static long[] smallest(Collection<NameSketch> sketches, Function<NameSketch, long[]> set) {
        long[] kept = NONE;
        int size = 0;
        for (NameSketch sketch : sketches) {
            for (long host : set.apply(sketch)) {
                if (size == SIZE && name(host) > name(kept[SIZE - 1])) {
                    break;
                }
                kept = size == 0 ? new long[SIZE + 1] : kept;
                int place = place(kept, size, name(host));
                if (place < size && name(kept[place]) == name(host)) {
                    kept[place] = Math.max(kept[place], host);
                } else {
                    System.arraycopy(kept, place, kept, place + 1, size - place);
                    kept[place] = host;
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
        return Long.hashCode(hash());
    }

    @Override
    public String toString() {
        return members.length + " members and " + departed.length + " departed";
    }
}
