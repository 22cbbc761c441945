package dev.orrery.coordination.polls;

import dev.orrery.coordination.invariants.Format1Invariants;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Platform;
import java.util.function.LongSupplier;

/**
 * Votes and barriers, which are both rounds of ballots. A round's ballots only grow and copies merge by union, so any
 * host may hold any part of one, and none is ever counted twice.
 *
 * <p>A {@link BallotRequest} takes a ballot to the fabric's hub, whose {@link BallotCoordinator} picks the generation, stores the ballot
 * and releases a barrier's waiters: a few packets a ballot, whatever the fleet's size. The clerk is only a cache. A new
 * one fills itself from the fleet by a {@link BallotCollector}, and two at once, as in a partition, each count only ballots that
 * were really cast. {@link Replicator} copies each {@link BallotStore} onward, so that a ballot is on its voter's disk, the
 * hub's, and those of two of the hub's peers, whoever those come to be. A copy belongs to one run of its keeper, and
 * is made again when {@link Restarts} finds another.
 *
 * <p>In a cluster with an authority each ballot is signed for its round, and no ledger takes one from another host until
 * the {@link SignatureVerifier} has checked it.
 */
public record Polls(Votes votes, Barriers barriers) {
    public static Polls on(Platform platform, Disk disk, LongSupplier wallMillis, Format1Invariants invariants) {
        SignatureVerifier verifier = new SignatureVerifier(platform);
        BallotStore ballotStore = new BallotStore(platform, verifier, disk, wallMillis, invariants);
        Replicator replicator = new Replicator(platform, ballotStore, verifier);
        new Restarts(platform, replicator, new OwnBallots(platform, ballotStore)).start();
        BallotCollector ballotCollector = new BallotCollector(platform, ballotStore);
        BallotCoordinator coordinator =
                new BallotCoordinator(platform, ballotStore, replicator, ballotCollector, verifier);
        platform.services().rpc().serve(BallotRequest.METHOD, coordinator::receive);
        BallotClient ballotClient = new BallotClient(platform, ballotStore, replicator);
        return new Polls(
                new Votes(platform, ballotClient, ballotCollector, verifier),
                new Barriers(platform, ballotClient, ballotStore));
    }
}
