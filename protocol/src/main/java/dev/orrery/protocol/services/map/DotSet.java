package dev.orrery.protocol.services.map;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * A set of dots, as ranges of counters for each run. Runs are in the order in which they last gained a dot. Only this
 * package changes one, and never after it has become part of a {@link Version}.
 */
public final class DotSet {
    public static final DotSet EMPTY = new DotSet();

    private static final long[] NO_RANGES = {};

    /** The first and last counter of each range, ascending. Ranges do not touch, and an array is never changed. */
    private final Map<Long, long[]> runs = new LinkedHashMap<>(2);

    DotSet() {}

    public static DotSet of(Dot dot) {
        return range(dot.run(), dot.counter(), dot.counter());
    }

    /** Empty if the last counter is below the first. */
    public static DotSet range(long run, long first, long last) {
        DotSet set = new DotSet();
        if (first <= last) {
            set.runs.put(run, new long[] {first, last});
        }
        return set;
    }

    public boolean contains(Dot dot) {
        return covers(runs.getOrDefault(dot.run(), NO_RANGES), dot.counter(), dot.counter());
    }

    boolean containsAll(DotSet other) {
        return other.runs.entrySet().stream()
                .allMatch(run -> covers(runs.getOrDefault(run.getKey(), NO_RANGES), run.getValue()));
    }

    boolean isEmpty() {
        return runs.isEmpty();
    }

    int sizeBytes() {
        ByteWriter out = new ByteWriter();
        write(out);
        return out.size();
    }

    /** Gives the first and last dot of each range. */
    void forEachRange(BiConsumer<Dot, Dot> action) {
        runs.forEach((run, ranges) -> {
            for (int i = 0; i < ranges.length; i += 2) {
                action.accept(new Dot(run, ranges[i]), new Dot(run, ranges[i + 1]));
            }
        });
    }

    void addAll(DotSet other) {
        other.runs.forEach((run, ranges) -> {
            long[] held = runs.getOrDefault(run, NO_RANGES);
            if (!covers(held, ranges)) {
                runs.remove(run);
                runs.put(run, held.length == 0 ? ranges : union(held, ranges));
            }
        });
    }

    /** Forgets the runs that have been still the longest, until the rest can be written in so many bytes. */
    void trimTo(int maxBytes) {
        int bytes = sizeBytes();
        for (Iterator<Map.Entry<Long, long[]>> oldest = runs.entrySet().iterator();
                bytes > maxBytes && oldest.hasNext(); ) {
            ByteWriter one = new ByteWriter();
            writeRun(oldest.next(), one);
            bytes -= one.size();
            oldest.remove();
        }
    }

    public void write(ByteWriter out) {
        out.list(runs.entrySet(), DotSet::writeRun);
    }

    public static DotSet read(ByteReader in) {
        DotSet set = new DotSet();
        for (int left = in.count(); left > 0; left--) {
            long run = in.fixed64();
            long[] ranges = new long[2 * in.count()];
            long least = 0;
            for (int i = 0; i < ranges.length; i += 2) {
                ranges[i] = readCounter(in, least);
                ranges[i + 1] = readCounter(in, ranges[i]);
                least = ranges[i + 1] + 2;
            }
            if (ranges.length == 0 || set.runs.put(run, ranges) != null) {
                throw new MalformedException("a set of writes names a run twice, or with no writes");
            }
        }
        return set.isEmpty() ? EMPTY : set;
    }

    /** Reads a counter that was written as its distance from the least that it could be. */
    static long readCounter(ByteReader in, long least) {
        long distance = in.varint();
        if (distance < 0 || distance > Dot.MAX_COUNTER - least) {
            throw new MalformedException("a write's counter is out of range");
        }
        return least + distance;
    }

    private static void writeRun(Map.Entry<Long, long[]> run, ByteWriter out) {
        long[] ranges = run.getValue();
        out.fixed64(run.getKey()).varint(ranges.length / 2);
        long least = 0;
        for (int i = 0; i < ranges.length; i += 2) {
            out.varint(ranges[i] - least).varint(ranges[i + 1] - ranges[i]);
            least = ranges[i + 1] + 2;
        }
    }

    private static boolean covers(long[] ranges, long[] others) {
        for (int i = 0; i < others.length; i += 2) {
            if (!covers(ranges, others[i], others[i + 1])) {
                return false;
            }
        }
        return true;
    }

    private static boolean covers(long[] ranges, long first, long last) {
        int found = Arrays.binarySearch(ranges, first);
        int range = (found >= 0 ? found : -found - 1) & ~1;
        return range < ranges.length && ranges[range] <= first && last <= ranges[range + 1];
    }

    private static long[] union(long[] one, long[] other) {
        long[] all = new long[one.length + other.length];
        int size = 0;
        for (int i = 0, j = 0; i < one.length || j < other.length; ) {
            boolean fromOne = j == other.length || (i < one.length && one[i] <= other[j]);
            long first = fromOne ? one[i++] : other[j++];
            long last = fromOne ? one[i++] : other[j++];
            if (size > 0 && first <= all[size - 1] + 1) {
                all[size - 1] = Math.max(all[size - 1], last);
            } else {
                all[size++] = first;
                all[size++] = last;
            }
        }
        return Arrays.copyOf(all, size);
    }
}
