package dev.orrery.coordination;

import dev.orrery.coordination.calls.Calls;
import dev.orrery.coordination.elections.Elections;
import dev.orrery.coordination.hosts.Locator;
import dev.orrery.coordination.polls.Barriers;
import dev.orrery.coordination.polls.Journal;
import dev.orrery.coordination.polls.Polls;
import dev.orrery.coordination.polls.Votes;
import dev.orrery.coordination.support.Mail;
import dev.orrery.coordination.topics.Publisher;
import dev.orrery.coordination.topics.Subscribers;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.Platform;
import dev.orrery.sql.bytes.MalformedException;

/**
 * One node's elections, votes, barriers, topics, calls and searches. None of them sends a byte until it is used. Like the node,
 * they are for one thread, and act when the node is polled.
 */
public record Coordination(
        Elections elections,
        Votes votes,
        Barriers barriers,
        Publisher publisher,
        Subscribers subscribers,
        Calls calls,
        Locator locator) {

    /** Throws {@link MalformedException} if the journal holds what this code did not write. */
    public static Coordination on(Node node, Journal journal) {
        Platform platform = node.platform();
        Mail mail = new Mail(platform);
        Polls polls = Polls.on(platform, mail, journal);
        return new Coordination(
                new Elections(platform),
                polls.votes(),
                polls.barriers(),
                new Publisher(platform),
                new Subscribers(platform),
                new Calls(platform, mail),
                new Locator(node));
    }
}
