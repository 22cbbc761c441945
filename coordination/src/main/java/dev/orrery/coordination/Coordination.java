package dev.orrery.coordination;

import dev.orrery.base.MalformedException;
import dev.orrery.coordination.calls.Calls;
import dev.orrery.coordination.elections.Elections;
import dev.orrery.coordination.hosts.Locator;
import dev.orrery.coordination.invariants.Format1Invariants;
import dev.orrery.coordination.invariants.Invariants;
import dev.orrery.coordination.polls.Barriers;
import dev.orrery.coordination.polls.Polls;
import dev.orrery.coordination.polls.Votes;
import dev.orrery.coordination.topics.Publisher;
import dev.orrery.coordination.topics.Subscribers;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.services.SharedMap;
import java.util.function.LongSupplier;

/**
 * One node's elections, votes, barriers, topics, calls, searches and invariants. None of them sends a byte until it is
 * used. Like the node, they belong to one thread, and act during its turns.
 */
public record Coordination(
        Elections elections,
        Votes votes,
        Barriers barriers,
        Publisher publisher,
        Subscribers subscribers,
        Calls calls,
        Locator locator,
        Invariants invariants) {

    /**
     * Throws {@link MalformedException} if the disk holds what this code did not write.
     *
     * @param wallMillis tells how long the host was away, after a restart
     */
    public static Coordination on(Services services, Disk disk, LongSupplier wallMillis) {

        SharedMap invariants = services.maps().apply(MapName.INVARIANTS);
        Polls polls = Polls.on(services, disk, wallMillis, new Format1Invariants(invariants));
        return new Coordination(
                new Elections(services),
                polls.votes(),
                polls.barriers(),
                new Publisher(services),
                new Subscribers(services),
                new Calls(services),
                new Locator(services),
                new Invariants(invariants));
    }
}
