package dev.orrery.sim.rounds;

import dev.orrery.fields.Export;
import dev.orrery.fields.Inbox;
import dev.orrery.sim.topology.Topology;
import java.util.Arrays;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Carries exports between neighbours: what each node last sent, and what each link last let through. Time is in ticks. */
final class Air {
    private final Topology links;
    private final Conditions conditions;
    private final @Nullable Motion motion;
    private final Chance losses;
    private final Chance errors;
    private final long lifeTicks;
    private final double tickSeconds;
    private final @Nullable Export[] sent;
    private final long[] sentAt;
    /** By arc. Empty where no message outlives the next. */
    private final @Nullable Export[] held;

    private final long[] heldAt;
    private final boolean[] side;
    private boolean split;

    Air(Topology topology, Conditions conditions, Chance chance) {
        this.conditions = conditions;
        motion = conditions.mobility() > 0
                ? new Motion(topology, conditions.mobility(), chance.forPurpose("motion"))
                : null;
        links = motion == null ? topology : motion.reachable();
        losses = chance.forPurpose("loss");
        errors = chance.forPurpose("noise");
        lifeTicks = (long) conditions.messageLifeRounds() * conditions.schedule().ticksPerRound;
        tickSeconds = 1.0 / conditions.schedule().ticksPerRound;
        sent = new Export[topology.size()];
        sentAt = new long[topology.size()];
        held = new Export[lifeTicks > 1 ? 2 * links.links() : 0];
        heldAt = new long[held.length];
        side = new boolean[topology.size()];
    }

    void beginRound(int round) {
        if (motion != null) {
            motion.move(round);
        }
    }

    /** Sends an export to all neighbours; null silences the node. */
    void send(int node, @Nullable Export export, long tick) {
        sent[node] = export;
        sentAt[node] = tick;
    }

    /** Fills the inbox with what a node has heard. Calls for different nodes may run at the same time. */
    void receive(int node, long tick, Inbox inbox) {
        inbox.clear();
        int end = links.firstArc(node + 1);
        for (int arc = links.firstArc(node); arc < end; arc++) {
            int sender = links.target(arc);
            double length = motion == null ? links.length(arc) : motion.length(node, sender, arc);
            Export export = arrives(node, sender, arc, length) ? sent[sender] : null;
            long at = sentAt[sender];
            if (held.length > 0 && export != null) {
                held[arc] = export;
                heldAt[arc] = at;
            } else if (held.length > 0) {
                export = held[arc];
                at = heldAt[arc];
            }
            if (export != null && tick - at <= lifeTicks) {
                inbox.add(export, measured(length, arc, tick), (tick - at) * tickSeconds);
            }
        }
    }

    private boolean arrives(int node, int sender, int arc, double length) {
        return sameSide(node, sender)
                && (motion == null || motion.connects(node, sender, length))
                && (conditions.loss() == 0 || losses.uniform(arc, sentAt[sender]) >= conditions.loss());
    }

    private double measured(double length, int arc, long tick) {
        return conditions.noise() == 0
                ? length
                : length * (1 + conditions.noise() * (2 * errors.uniform(arc, tick) - 1));
    }

    /** Marks the nodes that may hear this one. */
    void markHearers(int node, boolean[] marks) {
        for (int arc = links.firstArc(node); arc < links.firstArc(node + 1); arc++) {
            marks[links.target(arc)] |= sameSide(node, links.target(arc));
        }
    }

    /** Forgets what a node has heard. */
    void forget(int node) {
        if (held.length > 0) {
            Arrays.fill(held, links.firstArc(node), links.firstArc(node + 1), null);
        }
    }

    void split(IntPredicate oneSide) {
        split = false;
        for (int node = 0; node < side.length; node++) {
            side[node] = oneSide.test(node);
            split |= side[node];
        }
    }

    boolean sameSide(int one, int other) {
        return !split || side[one] == side[other];
    }
}
