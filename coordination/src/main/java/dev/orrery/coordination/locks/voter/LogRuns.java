package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The runs (from a start of the agent to its stop) that have written a voter's log, and how far it has heard that each other voter's log has come.
 *
 * <p>A voter tells others only of writes that are on its disk. So if another remembers a write that its log lacks, the
 * log is an old copy, or another copy has run since, and it may have forgotten a vote or an entry.
 */
final class LogRuns {
    private static final int MAX_RUNS = 64;
    private static final int MAX_MEMBERS = 32;

    /** A point in the life of a log: a run's random id, and the count of writes by it and all runs before it. */
    record Mark(long run, long writes) {
        void write(ByteWriter out) {
            out.fixed64(run).varint(writes);
        }

        static Mark read(ByteReader in) {
            return new Mark(in.fixed64(), in.varint());
        }

        /** Whether a log whose runs ended at these marks has been here. What is older than all that it keeps counts. */
        boolean isWithin(List<Mark> runs) {
            return (runs.size() >= MAX_RUNS && writes < runs.get(0).writes)
                    || runs.stream().anyMatch(end -> end.run == run && writes <= end.writes);
        }
    }

    private final List<Mark> ends = new ArrayList<>();
    private final Map<Long, Mark> heard = new LinkedHashMap<>();
    private final Set<Long> unwritten = new HashSet<>();

    void begin(long run) {
        reach(new Mark(run, ends.isEmpty() ? 0 : latest().writes));
    }

    /** Counts a write that has reached the disk. */
    void wrote() {
        reach(next());
    }

    Mark latest() {
        return ends.get(ends.size() - 1);
    }

    /** Where each run ended, oldest first, and where this one is. */
    List<Mark> all() {
        return List.copyOf(ends);
    }

    boolean contains(Mark mark) {
        return mark.run == latest().run ? mark.writes <= latest().writes : mark.isWithin(ends);
    }

    @Nullable
    Mark heardFrom(long member) {
        return heard.get(member);
    }

    /** Records how far a member says that it is, unless it is in a new run whose log lacks a write that it told of before. */
    boolean hear(long member, Mark mark, List<Mark> itsRuns) {
        Mark known = heard.get(member);
        if (known != null && known.run != mark.run && !known.isWithin(itsRuns)) {
            return false;
        }
        if (known == null || known.run != mark.run || known.writes < mark.writes) {
            remember(member, mark);
            unwritten.add(member);
        }
        return true;
    }

    /** Adds to the batch that is about to be written: everything, or what has changed since the last. */
    void write(ByteWriter out, boolean whole) {
        List<Mark> runs = new ArrayList<>(ends.subList(0, whole ? ends.size() - 1 : 0));
        runs.add(next());
        List<Map.Entry<Long, Mark>> members = heard.entrySet().stream()
                .filter(member -> whole || unwritten.contains(member.getKey()))
                .toList();
        out.list(runs, Mark::write)
                .list(members, (member, to) -> member.getValue().write(to.fixed64(member.getKey())));
        unwritten.clear();
    }

    void replay(ByteReader in) {
        in.list(Mark::read).forEach(this::reach);
        in.list(from -> Map.entry(from.fixed64(), Mark.read(from)))
                .forEach(member -> remember(member.getKey(), member.getValue()));
    }

    private Mark next() {
        return new Mark(latest().run, latest().writes + 1);
    }

    private void reach(Mark mark) {
        if (!ends.isEmpty() && latest().run == mark.run) {
            ends.remove(ends.size() - 1);
        } else if (ends.size() == MAX_RUNS) {
            ends.remove(0);
        }
        ends.add(mark);
    }

    private void remember(long member, Mark mark) {
        heard.remove(member);
        heard.put(member, mark);
        if (heard.size() > MAX_MEMBERS) {
            Long oldest = heard.keySet().iterator().next();
            heard.remove(oldest);
            unwritten.remove(oldest);
        }
    }
}
