package dev.orrery.coordination.polls;

import dev.orrery.coordination.support.Notebook;
import dev.orrery.protocol.Platform;

/**
 * Votes and barriers, which are both rounds of ballots. A round's ballots only grow and copies merge by union, so any
 * host may hold any part of one, and none is ever counted twice.
 *
 * <p>A {@link Petition} takes a ballot to the fabric's hub, whose {@link Clerk} picks the generation, stores the ballot
 * and releases a barrier's waiters: a few packets a ballot, whatever the fleet's size. The clerk is only a cache. A new
 * one fills itself from the fleet by a {@link Census}, and two at once, as in a partition, each count only ballots that
 * were really cast. {@link Keepers} copies each {@link Ledger} onward, so that a ballot is on its voter's disk, the
 * hub's, and those of two of the hub's peers, whoever those come to be. A copy belongs to one run of its keeper, and
 * is made again when {@link Restarts} finds another.
 *
 * <p>In a cluster with an authority each ballot is signed for its round, and no ledger takes one from another host until
 * the {@link Scrutineer} has checked it.
 */
public record Polls(Votes votes, Barriers barriers) {
    public static Polls on(Platform platform, Notebook notebook) {
        Scrutineer scrutineer = new Scrutineer(platform);
        Ledger ledger = new Ledger(platform, notebook, scrutineer);
        Keepers keepers = new Keepers(platform, ledger, scrutineer);
        new Restarts(platform, keepers, new OwnBallots(platform, ledger)).start();
        Census census = new Census(platform, ledger);
        Clerk clerk = new Clerk(platform, ledger, keepers, census, scrutineer);
        platform.posts().handle(Petition.TOPIC, clerk::receive);
        Petitioner petitioner = new Petitioner(platform, ledger, keepers);
        return new Polls(
                new Votes(platform, petitioner, census, scrutineer), new Barriers(platform, petitioner, ledger));
    }
}
