package dev.orrery.coordination.locks.voter;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Raft with one voter added or removed at a time, small enough to visit every state.
 *
 * <p>An election is one step, as is the copying of any part of a log; a lost message or a crash is a step not taken.
 * Sets of servers are bit masks. A server obeys the last set of voters in its log, whether or not that is committed.
 */
final class MembershipModel {
    private static final int MAX_TERM = 3;
    private static final int FOLLOWER = -1;

    /**
     * What the servers do.
     *
     * @param commitQuorum how many of so many voters commit an entry, while no change is under way
     * @param commitsBeforeChanging whether a leader must commit an entry of its own term before it changes the voters
     * @param outsiderCountsItself whether a candidate that is not among its own voters counts its own vote
     */
    record Rules(IntUnaryOperator commitQuorum, boolean commitsBeforeChanging, boolean outsiderCountsItself) {}

    private record Entry(int term, int voters) {}

    /** A leader knows how many entries are committed. */
    private record Server(int term, int committed, List<Entry> log) {
        Entry last() {
            return log.get(log.size() - 1);
        }

        boolean isAtLeastAsCurrentAs(Server other) {
            return last().term != other.last().term ? last().term > other.last().term : log.size() >= other.log.size();
        }
    }

    private record State(List<Server> servers, List<Entry> committed, int termsWon) {}

    private final Rules rules;
    private final int size;
    private final int maxEntries;
    private final Set<State> seen = new HashSet<>();
    private final Queue<State> open = new ArrayDeque<>();
    private String violation;

    MembershipModel(Rules rules, int servers, int founders, int maxEntries) {
        this.rules = rules;
        this.size = servers;
        this.maxEntries = maxEntries;
        List<Entry> charter = List.of(new Entry(0, (1 << founders) - 1));
        visit(new State(Collections.nCopies(servers, new Server(0, FOLLOWER, charter)), charter, 0));
    }

    /** The first violation of safety, if any state has one. */
    Optional<String> check() {
        while (violation == null && !open.isEmpty()) {
            State state = open.remove();
            for (int id = 0; id < size; id++) {
                stand(state, id);
                if (state.servers.get(id).committed != FOLLOWER) {
                    replicate(state, id);
                    commit(state, id);
                    change(state, id);
                }
            }
        }
        return Optional.ofNullable(violation);
    }

    int states() {
        return seen.size();
    }

    private void stand(State state, int id) {
        Server candidate = state.servers.get(id);
        int voters = candidate.last().voters;
        if (candidate.log.stream().noneMatch(entry -> has(entry.voters, id))) {
            return;
        }
        int own = has(voters, id) || rules.outsiderCountsItself ? 1 : 0;
        for (int term = candidate.term + 1; term <= MAX_TERM; term++) {
            int willing = 0;
            for (int other = 0; other < size; other++) {
                Server voter = state.servers.get(other);
                boolean grants = other != id && voter.term < term && candidate.isAtLeastAsCurrentAs(voter);
                willing |= grants ? voters & 1 << other : 0;
            }
            for (int votes = 0; votes <= willing; votes++) {
                if ((votes & ~willing) == 0 && Integer.bitCount(votes) + own == majority(voters)) {
                    win(state, id, term, votes);
                }
            }
        }
    }

    private void win(State state, int id, int term, int votes) {
        Server winner = state.servers.get(id);
        if (has(state.termsWon, term)) {
            violation = "two leaders in one term";
        } else if (term > state.committed.get(state.committed.size() - 1).term
                && !startsWith(winner.log, state.committed)) {
            violation = "a leader lacks a committed entry";
        } else if (winner.log.size() <= maxEntries) {
            List<Server> servers = new ArrayList<>(state.servers);
            for (int other = 0; other < size; other++) {
                if (has(votes, other)) {
                    servers.set(other, new Server(term, FOLLOWER, servers.get(other).log));
                }
            }
            servers.set(id, new Server(term, 1, plus(winner.log, new Entry(term, winner.last().voters))));
            visit(new State(servers, state.committed, state.termsWon | 1 << term));
        }
    }

    private void replicate(State state, int id) {
        Server leader = state.servers.get(id);
        for (int other = 0; other < size; other++) {
            Server follower = state.servers.get(other);
            if (other != id && has(leader.last().voters, other) && follower.term <= leader.term) {
                for (int length = 2; length <= leader.log.size(); length++) {
                    List<Entry> part = List.copyOf(leader.log.subList(0, length));
                    if (!startsWith(follower.log, part)) {
                        visit(with(state, other, new Server(leader.term, FOLLOWER, part), state.committed));
                    }
                }
            }
        }
    }

    private void commit(State state, int id) {
        Server leader = state.servers.get(id);
        int voters = leader.last().voters;
        int quorum = isChanging(leader) ? majority(voters) : rules.commitQuorum.applyAsInt(Integer.bitCount(voters));
        for (int length = leader.committed + 1; length <= leader.log.size(); length++) {
            List<Entry> part = List.copyOf(leader.log.subList(0, length));
            long copies = IntStream.range(0, size)
                    .filter(other -> has(voters, other))
                    .mapToObj(state.servers::get)
                    .filter(voter -> voter.term == leader.term && startsWith(voter.log, part))
                    .count();
            if (copies >= quorum && part.get(length - 1).term == leader.term) {
                List<Entry> longer = length > state.committed.size() ? part : state.committed;
                if (!startsWith(longer, part) || !startsWith(longer, state.committed)) {
                    violation = "two entries are committed at one index";
                }
                boolean removed = !has(part.get(length - 1).voters, id);
                visit(with(state, id, new Server(leader.term, removed ? FOLLOWER : length, leader.log), longer));
            }
        }
    }

    private void change(State state, int id) {
        Server leader = state.servers.get(id);
        boolean proven = leader.log.get(leader.committed - 1).term == leader.term || !rules.commitsBeforeChanging;
        for (int other = 0; other < size && proven && !isChanging(leader) && leader.log.size() <= maxEntries; other++) {
            int voters = leader.last().voters ^ 1 << other;
            if (voters != 0) {
                List<Entry> log = plus(leader.log, new Entry(leader.term, voters));
                visit(with(state, id, new Server(leader.term, leader.committed, log), state.committed));
            }
        }
    }

    /** Servers are put in an order that ignores their names, so that most mirror images are visited once. */
    private void visit(State state) {
        List<Integer> order = IntStream.range(0, size)
                .boxed()
                .sorted(Comparator.comparingLong(id -> signature(state, id)))
                .toList();
        List<Server> servers = order.stream()
                .map(state.servers::get)
                .map(server -> new Server(server.term, server.committed, renamed(server.log, order)))
                .toList();
        State sorted = new State(servers, renamed(state.committed, order), state.termsWon);
        if (seen.add(sorted)) {
            open.add(sorted);
        }
    }

    private static long signature(State state, int id) {
        Server server = state.servers.get(id);
        long signature = server.term * 8L + server.committed;
        for (Entry entry : server.log) {
            signature =
                    signature * 67 + entry.term * 16 + Integer.bitCount(entry.voters) * 2 + (entry.voters >> id & 1);
        }
        return signature * 8
                + state.servers.stream()
                        .filter(other -> has(other.last().voters, id))
                        .count();
    }

    private static List<Entry> renamed(List<Entry> log, List<Integer> order) {
        List<Entry> renamed = new ArrayList<>(log.size());
        for (Entry entry : log) {
            int voters = 0;
            for (int id = 0; id < order.size(); id++) {
                voters |= (entry.voters >> order.get(id) & 1) << id;
            }
            renamed.add(new Entry(entry.term, voters));
        }
        return renamed;
    }

    private static boolean isChanging(Server leader) {
        return leader.log.subList(leader.committed - 1, leader.log.size()).stream()
                .anyMatch(entry -> entry.voters != leader.last().voters);
    }

    private static State with(State state, int id, Server server, List<Entry> committed) {
        List<Server> servers = new ArrayList<>(state.servers);
        servers.set(id, server);
        return new State(servers, committed, state.termsWon);
    }

    private static List<Entry> plus(List<Entry> log, Entry entry) {
        List<Entry> longer = new ArrayList<>(log);
        longer.add(entry);
        return longer;
    }

    private static boolean startsWith(List<Entry> log, List<Entry> part) {
        return log.size() >= part.size() && log.subList(0, part.size()).equals(part);
    }

    private static int majority(int voters) {
        return Integer.bitCount(voters) / 2 + 1;
    }

    private static boolean has(int mask, int bit) {
        return (mask >> bit & 1) != 0;
    }
}
