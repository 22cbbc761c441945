package dev.orrery.coordination.polls;

import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Time;
import java.util.List;
import java.util.function.Function;

/** Requests that wait at the coordinator, in groups. Each is forgotten unless its sender keeps repeating it. */
final class WaitingRequests<G> {
    private final Time time;
    private final long lifeMillis;
    private final Function<Submission, Object> identity;
    private final ExpiringMap<G, ExpiringMap<Object, Submission>> groups;

    /** @param identity requests for which it gives equal values count as one */
    WaitingRequests(Time time, long lifeMillis, Function<Submission, Object> identity) {
        this.time = time;
        this.lifeMillis = lifeMillis;
        this.identity = identity;
        this.groups = new ExpiringMap<>(time, lifeMillis, BallotStore.MAX_ROUNDS);
    }

    /** Returns how many now wait in the group. */
    int add(G group, Submission submission) {
        ExpiringMap<Object, Submission> waiting =
                groups.computeIfAbsent(group, unused -> new ExpiringMap<>(time, lifeMillis, Integer.MAX_VALUE));
        waiting.put(identity.apply(submission), submission);
        groups.put(group, waiting);
        return waiting.size();
    }

    List<Submission> removeAll(G group) {
        ExpiringMap<Object, Submission> waiting = groups.get(group);
        groups.remove(group);
        return waiting == null ? List.of() : waiting.values();
    }
}
