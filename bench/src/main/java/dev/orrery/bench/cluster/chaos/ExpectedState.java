package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.OrreryApi.Answer;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A counter for each host, as its one writer knows it. A write whose reply was lost may or may not have happened, so the
 * counter lies between the last value that was acknowledged and the last that was sent.
 */
final class ExpectedState {
    /** Every answer that is judged here is to this query. */
    static final String SQL = "SELECT name, v FROM hosts";

    private final List<String> names;
    private final AtomicLongArray acknowledged;
    private final AtomicLongArray sent;

    ExpectedState(List<String> names) {
        this.names = names;
        this.acknowledged = new AtomicLongArray(names.size());
        this.sent = new AtomicLongArray(names.size());
    }

    /** Has the action write the host's next value, which counts as acknowledged unless it throws. */
    void write(int host, LongConsumer action) {
        long value = sent.incrementAndGet(host);
        action.accept(value);
        acknowledged.set(host, value);
    }

    /** The least values that a fresh answer may show from now on. */
    long[] floor() {
        return IntStream.range(0, names.size()).mapToLong(acknowledged::get).toArray();
    }

    boolean admits(int host, long value, long[] floor) {
        return value >= floor[host] && value <= sent.get(host);
    }

    /** What is wrong with an answer, whatever faults there are. */
    Optional<String> flaw(Answer answer, long[] floor) {
        Set<Object> seen = new HashSet<>();
        for (List<Object> row : answer.rows()) {
            int host = names.indexOf(String.valueOf(row.get(0)));
            if (host < 0 || !seen.add(row.get(0))) {
                return Optional.of("an unknown or repeated host " + row.get(0) + " in " + answer);
            }
            if (!(row.get(1) instanceof Number value && admits(host, value.longValue(), floor))) {
                return Optional.of(row + " is outside " + floor[host] + ".." + sent.get(host));
            }
        }
        return answer.hosts() == seen.size() ? Optional.empty() : Optional.of("a wrong count of hosts in " + answer);
    }

    /** Whether the answer says that it lacks each host that it does. */
    boolean accountsForAll(Answer answer) {
        return !answer.missing().isEmpty() || answer.hosts() + answer.failed() >= names.size();
    }

    /** What is wrong with an answer that should cover exactly these hosts, and count the others as failed. */
    Optional<String> flawAtRest(Answer answer, long[] floor, List<Integer> alive) {
        Set<Object> expected = alive.stream().map(names::get).collect(Collectors.toSet());
        Set<Object> found = answer.rows().stream().map(row -> row.get(0)).collect(Collectors.toSet());
        if (!found.equals(expected) || !answer.missing().isEmpty() || answer.failed() != names.size() - alive.size()) {
            return Optional.of("expected the hosts " + alive + " but got " + answer);
        }
        return flaw(answer, floor);
    }
}
