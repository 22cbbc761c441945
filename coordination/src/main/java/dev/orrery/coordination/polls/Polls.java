package dev.orrery.coordination.polls;

import dev.orrery.coordination.invariants.Format1Invariants;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Services;
import java.util.function.LongSupplier;

/**
 * Votes and barriers, which are both rounds of ballots. A round only gains ballots, and copies merge by union, so any
 * host may hold any part of a round and no ballot is counted twice.
 *
 * <ol>
 * <li>The {@link BallotClient} sends a ballot to the hub, the one host that all agree on.
 * <li>The hub's {@link BallotCoordinator} picks the generation, stores the ballot and releases a barrier's waiters.
 * That takes a few packets a ballot, whatever the fleet's size.
 * <li>The {@link Replicator} copies each {@link BallotStore} onward, so that a ballot is on the disks of its voter, the
 * hub and two of the hub's peers. It copies again when {@link RestartDetector} finds that a backup has restarted.
 * </ol>
 *
 * <p>The coordinator is only a cache. A new one fills itself from the fleet with a {@link BallotCollector}. Two at
 * once, as in a partition, each count only ballots that were really cast.
 *
 * <p>In a cluster with an authority each ballot is signed for its round, and a host takes one from another host only
 * after the {@link SignatureVerifier} has checked it.
 */
public record Polls(Votes votes, Barriers barriers) {
    public static Polls on(Services services, Disk disk, LongSupplier wallMillis, Format1Invariants invariants) {
        SignatureVerifier verifier = new SignatureVerifier(services);
        BallotStore ballotStore = new BallotStore(services, verifier, disk, wallMillis, invariants);
        Replicator replicator = new Replicator(services, ballotStore, verifier);
        new RestartDetector(services, replicator, new BallotRecovery(services, ballotStore));
        BallotCollector ballotCollector = new BallotCollector(services, ballotStore);
        BallotCoordinator coordinator =
                new BallotCoordinator(services, ballotStore, replicator, ballotCollector, verifier);
        services.rpc().serve(BallotRequest.METHOD, coordinator::receive);
        BallotClient ballotClient = new BallotClient(services, ballotStore, replicator);
        return new Polls(
                new Votes(services, ballotClient, ballotCollector, verifier),
                new Barriers(services, ballotClient, ballotStore));
    }
}
