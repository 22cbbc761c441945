package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.protocol.services.Services;
import io.microraft.RaftEndpoint;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The period of heartbeats, which all of Raft's timeouts are multiples of. Safety does not depend on it.
 *
 * <p>An exchange between two voters takes a round trip and a sync of each one's disk. A voter chooses the period to suit
 * the slowest exchange that a majority needs, even after one more voter has failed. A follower takes its leader's period.
 */
final class RaftTiming {
    /** A follower that has heard nothing for this many periods stands for election, and a leader steps down. */
    static final int HEARTBEATS_TO_FAILURE = 4;

    /** The shortest election timeout, in periods. */
    static final int HEARTBEATS_PER_ELECTION = 2;

    /** A follower takes no longer period from its leader, so that a wrong one cannot put off every election. */
    static final long MAX_HEARTBEAT_MILLIS = 30_000;

    private static final int MAX_DOUBLINGS = 3;
    private static final int MAX_MEMBERS = 32;

    /** What each message tells of its sender: the period that it would lead with, and how long its disk takes. */
    record Pace(long heartbeatMillis, long syncMillis) {
        void write(ByteWriter out) {
            out.varint(heartbeatMillis).varint(syncMillis);
        }

        static Pace read(ByteReader in) {
            return new Pace(Math.max(1, Math.min(RaftCodec.number(in), MAX_HEARTBEAT_MILLIS)), RaftCodec.number(in));
        }
    }

    private record Report(String host, Pace pace) {}

    private final Services services;
    private final Journal journal;
    private final Supplier<@Nullable RaftEndpoint> leader;

    /** Of the members that have spoken lately, so that a dead one does not slow the rest. */
    private final ExpiringMap<RaftEndpoint, Report> reports;

    private long ownHeartbeatMillis;

    RaftTiming(Services services, Journal journal, Supplier<@Nullable RaftEndpoint> leader) {
        this.services = services;
        this.journal = journal;
        this.leader = leader;
        this.reports = new ExpiringMap<>(
                services.scheduler().time(), services.timing(List.of()).failoverMillis(), MAX_MEMBERS);
        this.ownHeartbeatMillis = services.timing(List.of()).heartbeatMillis(journal.syncMillis());
    }

    /** @param voters how many the group has */
    void heard(MemberId member, Pace pace, int voters) {
        reports.put(member, new Report(member.name(), pace));
        List<Report> recent = reports.values();
        long[] periods = new long[recent.size()];
        Arrays.setAll(
                periods,
                i -> services.timing(List.of(recent.get(i).host))
                        .heartbeatMillis(journal.syncMillis() + recent.get(i).pace.syncMillis));
        Arrays.sort(periods);
        ownHeartbeatMillis = periods[Math.min(voters / 2, periods.length - 1)];
    }

    Pace pace() {
        return new Pace(ownHeartbeatMillis, journal.syncMillis());
    }

    long heartbeatMillis() {
        RaftEndpoint followed = leader.get();
        Report report = followed == null ? null : reports.get(followed);
        return report == null ? ownHeartbeatMillis : report.pace.heartbeatMillis;
    }

    long electionMillis() {
        return HEARTBEATS_PER_ELECTION * heartbeatMillis();
    }

    /** A candidate waits twice as long after each term that had no leader, in case the measurements are too low. */
    int backOffFactor() {
        return 1 << Math.min(journal.countFailedElections(), MAX_DOUBLINGS);
    }
}
