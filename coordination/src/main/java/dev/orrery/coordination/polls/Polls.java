package dev.orrery.coordination.polls;

import dev.orrery.coordination.support.Mail;
import dev.orrery.protocol.Platform;

/**
 * Votes and barriers, which are both rounds of ballots. A round's ballots only grow and copies merge by union, so any
 * host may hold any part of one, and none is ever counted twice.
 *
 * <p>A {@link Petition} takes a ballot to the fabric's hub, whose {@link Clerk} picks the generation, stores the ballot
 * and releases a barrier's waiters: a few packets a ballot, whatever the fleet's size. The clerk is only a cache. A new
 * one fills itself from the fleet by a {@link Census}, and two at once, as in a partition, each count only ballots that
 * were really cast. {@link Keepers} copies each {@link Ledger} onward, so that a ballot is on its voter's disk, the
 * hub's, and those of two of the hub's peers, whoever those come to be.
 */
public record Polls(Votes votes, Barriers barriers) {
    public static Polls on(Platform platform, Mail mail, Journal journal) {
        Ledger ledger = new Ledger(platform, journal);
        Keepers keepers = new Keepers(platform, mail, ledger);
        Census census = new Census(platform, ledger);
        Clerk clerk = new Clerk(platform, mail, ledger, census);
        platform.respond(Petition.TOPIC, clerk::receive);
        Petitioner petitioner = new Petitioner(platform, mail, ledger, keepers);
        return new Polls(new Votes(platform, petitioner, census), new Barriers(platform, petitioner, ledger));
    }
}
