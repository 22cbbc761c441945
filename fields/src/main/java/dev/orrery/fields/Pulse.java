package dev.orrery.fields;

import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * An election in which the leader counts beats, and their stopping is the evidence that it has gone.
 *
 * <p>A node follows the best leader that it hears of, at the newest beat, and leads if it hears of none better than
 * itself. That alone settles as fast as news can travel. The rest deals with leaders that are no longer there.
 *
 * <p><b>Support.</b> A neighbour supports a node if it has the same leader with a newer beat, or the same beat at fewer
 * hops. That order has no cycles, so every chain of support ends at the leader or at a node without support. A node
 * gives its leader up only when it has no support <em>and</em> has seen no new beat for {@link #PATIENCE_PERIODS}.
 * Lost packets bunch beats, and far from the leader the gaps grow without bound; but they leave support standing, so
 * patience need not depend on loss or on the network's size. When the leader does go, the nodes next to it lose their
 * support, and the loss runs outward just behind the last beat.
 *
 * <p><b>Retirement.</b> A node remembers the beat at which it gave a leader up, and ignores that leader up to that
 * beat, so the neighbours that still name it cannot bring it back. See {@link Retirements}.
 *
 * <p><b>Objection.</b> A retirement can shut out a living leader, after a restart or from corrupt state. So a node
 * that ignores a neighbour's better leader, or newer beat, says which beat it wants to see passed. The leader's followers
 * carry that back, and the leader, if there is one, steps past it.
 */
final class Pulse implements Election {
    /** Long enough for a beat to find a way round a broken link in a moving network. */
    private static final int PATIENCE_PERIODS = 4;

    record Beat(Candidate leader, long count) {
        /**
         * Whether retiring this beat shuts out the other. It reaches back only to the last multiple of 2^32, so that
         * no count, not even the greatest, shuts out the one after it.
         */
        boolean covers(Beat other) {
            return other.count <= count && other.count >> 32 == count >> 32 && other.leader.compareTo(leader) == 0;
        }

        boolean precedes(Beat other) {
            int order = leader.compareTo(other.leader);
            return order == 0 ? count > other.count : order < 0;
        }
    }

    record Message(Beat beat, int hops, Optional<Beat> objection) {
        /** Whether this has a better leader, or a newer beat, or the same beat at fewer hops. */
        boolean precedes(Message other) {
            int order = beat.leader.compareTo(other.beat.leader);
            if (order != 0) {
                return order < 0;
            }
            return beat.count == other.beat.count ? hops < other.hops : beat.count > other.beat.count;
        }

        Message relayed() {
            return new Message(beat, hops == Integer.MAX_VALUE ? hops : hops + 1, Optional.empty());
        }
    }

    /** @param ownCount the last beat that this node gave as leader, kept while it follows others */
    record State(Message message, double silentSeconds, long ownCount, Retirements retired) {}

    @Override
    public NodeId leader(Round round, String name, double priority, Predicate<NodeId> departed) {
        Candidate self = new Candidate(priority, round.self());
        State start = new State(leading(self, 0), 0, 0, Retirements.NONE);
        State state = round.<State, Message>share(
                name, start, State::message, (last, heard) -> next(round, self, departed, last, heard));
        return state.message().beat().leader().id();
    }

    private static State next(
            Round round, Candidate self, Predicate<NodeId> departed, State last, Field<Message> heard) {
        Message held = last.message();
        Retirements retired = last.retired();
        double silentSeconds = Math.max(0, last.silentSeconds()) + round.elapsedSeconds();
        Message offer = bestOffer(self, departed, retired, heard);
        boolean supported = offer != null && offer.precedes(held);
        boolean following = canFollow(self, departed, held.beat());
        if (following && !supported && !(silentSeconds < PATIENCE_PERIODS * round.periodSeconds())) {
            retired = retired.plus(held.beat());
            offer = bestOffer(self, departed, retired, heard);
            following = false;
        }

        Message message = held;
        long ownCount = last.ownCount();
        if (offer != null && (supported || !following)) {
            message = offer.relayed();
        } else if (!following) {
            boolean due = !round.wokenByNews() || !held.beat().leader().equals(self);
            ownCount = nextCount(new Beat(self, ownCount), due, heard);
            message = leading(self, ownCount);
        }
        Beat beat = message.beat();
        return new State(
                new Message(beat, message.hops(), objection(beat, retired, heard)),
                beat.equals(held.beat()) ? silentSeconds : 0,
                ownCount,
                retired);
    }

    /** A node is never a follower of its own id, even at a priority that it no longer has. */
    private static boolean canFollow(Candidate self, Predicate<NodeId> departed, Beat beat) {
        return beat.leader().beats(self)
                && !beat.leader().id().equals(self.id())
                && !departed.test(beat.leader().id());
    }

    private static Message leading(Candidate self, long count) {
        return new Message(new Beat(self, count), 0, Optional.empty());
    }

    private static @Nullable Message bestOffer(
            Candidate self, Predicate<NodeId> departed, Retirements retired, Field<Message> heard) {
        Message best = null;
        for (Neighbor<Message> neighbor : heard) {
            Message message = neighbor.value();
            if ((best == null || message.precedes(best))
                    && canFollow(self, departed, message.beat())
                    && retired.covering(message.beat()) == null) {
                best = message;
            }
        }
        return best;
    }

    /**
     * The leader's next count: past any of its own from an earlier life, and past any objection. A count too far ahead
     * to cover its own is left to be retired, or a leader that had wrapped round would be drawn back to the limit.
     */
    private static long nextCount(Beat own, boolean due, Field<Message> heard) {
        long highest = own.count();
        boolean overtaken = false;
        for (Neighbor<Message> neighbor : heard) {
            Beat beat = neighbor.value().beat();
            Beat objection = neighbor.value().objection().orElse(null);
            if (beat.count() > own.count() && beat.covers(own)) {
                highest = Math.max(highest, beat.count());
                overtaken = true;
            }
            if (objection != null && objection.covers(own)) {
                highest = Math.max(highest, objection.count());
                overtaken = true;
            }
        }
        return due || overtaken ? highest + 1 : highest;
    }

    /** The best of this node's retirements that hide a better leader or a newer beat, and the neighbours' objections to its beat. */
    private static Optional<Beat> objection(Beat own, Retirements retired, Field<Message> heard) {
        Beat best = null;
        for (Neighbor<Message> neighbor : heard) {
            Beat beat = neighbor.value().beat();
            Beat found = beat.precedes(own) ? retired.covering(beat) : null;
            if (found == null) {
                Beat theirs = neighbor.value().objection().orElse(null);
                found = theirs != null && theirs.covers(own) ? theirs : null;
            }
            if (found != null && (best == null || found.precedes(best))) {
                best = found;
            }
        }
        return Optional.ofNullable(best);
    }
}
