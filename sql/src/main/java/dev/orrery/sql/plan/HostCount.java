package dev.orrery.sql.plan;

import dev.orrery.api.internal.Excerpt;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.fold.Count;
import dev.orrery.sql.fold.SortedLists;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * The hosts at which one kind of warning arose: how many, and the names of the first few.
 *
 * @param reason what happened at the first of them
 */
record HostCount(int id, long count, List<String> hosts, String reason) {
    private static final int MAX_HOSTS = 3;
    private static final int MAX_NAME_LENGTH = 100;
    private static final int MAX_REASON_LENGTH = 160;
    private static final Comparator<HostCount> BY_ID = (left, right) -> Integer.compare(left.id, right.id);

    static HostCount of(int id, String host, String reason) {
        return new HostCount(id, 1, List.of(shortName(host)), Excerpt.of(reason, MAX_REASON_LENGTH));
    }

    static String shortName(String host) {
        return Excerpt.of(host, MAX_NAME_LENGTH);
    }

    /** Keeps the lowest ids, whose counts are then exact however the lists were merged before. */
    static List<HostCount> merge(List<List<HostCount>> parts, long limit) {
        return SortedLists.merge(parts, BY_ID, HostCount::combine, limit);
    }

    private static HostCount combine(List<HostCount> tied) {
        long count = 0;
        Set<String> hosts = new TreeSet<>();
        for (HostCount tally : tied) {
            count = Count.add(count, tally.count);
            hosts.addAll(tally.hosts);
        }
        HostCount first = Collections.min(
                tied,
                Comparator.<HostCount, String>comparing(tally -> tally.hosts.get(0))
                        .thenComparing(HostCount::reason));
        return new HostCount(first.id, count, hosts.stream().limit(MAX_HOSTS).toList(), first.reason);
    }

    /** For example, "5 hosts (/a, /b, /c and 2 more)". */
    String who(String singular, String plural) {
        String more = count > hosts.size() ? " and " + (count - hosts.size()) + " more" : "";
        return count + " " + (count == 1 ? singular : plural) + " (" + String.join(", ", hosts) + more + ")";
    }

    void write(ByteWriter out) {
        out.varint(id)
                .varint(count)
                .list(hosts, (host, item) -> item.text(host))
                .text(reason);
    }

    static List<HostCount> read(ByteReader in, int ids, long limit) {
        return SortedLists.checked(in.list(item -> readOne(item, ids)), BY_ID, true, limit);
    }

    private static HostCount readOne(ByteReader in, int ids) {
        int id = in.upTo(ids - 1);
        long count = Count.readPositive(in);
        List<String> hosts = in.list(item -> shortName(item.text()));
        if (hosts.isEmpty() || hosts.size() > MAX_HOSTS) {
            throw new MalformedException("a warning names too few hosts or too many");
        }
        return new HostCount(id, count, hosts, Excerpt.of(in.text(), MAX_REASON_LENGTH));
    }
}
