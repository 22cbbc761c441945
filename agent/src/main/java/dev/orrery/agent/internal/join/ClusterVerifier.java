package dev.orrery.agent.internal.join;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.lang.System.Logger.Level.ERROR;
import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;

import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.storage.DirectoryCheck;
import dev.orrery.agent.internal.storage.DirectoryCheck.Standing;
import dev.orrery.agent.internal.storage.DirectoryMetadata;
import dev.orrery.agent.internal.storage.Storage;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.Crypto;
import dev.orrery.protocol.transport.HandshakeProbe;
import dev.orrery.protocol.transport.NoiseCrypto;
import java.io.IOException;
import java.nio.channels.ClosedSelectorException;
import java.security.SecureRandom;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Keeps one cluster's stored state out of another, where the {@linkplain DirectoryCheck files} cannot tell which is which.
 *
 * <p>A host with a key that it has never had has either missed a change of key or been moved. A cluster remembers the ids of
 * its removed keys for ever, so a member that holds the new key can tell which. Until one has, the node takes no turn: it
 * sends nothing, and uses neither its remembered peers nor its stored keys.
 */
public final class ClusterVerifier {
    private static final long RETRY_MILLIS = 1_000;
    private static final long RETRY_AFTER_DENIAL_MILLIS = 30_000;
    private static final int MAX_CALLERS = 8;

    /** @param seeds those that the operator gave, or neighbours */
    public record Given(List<ClusterKey> keys, List<HostPort> seeds) {}

    private final Storage.OnDisk storage;
    private final DirectoryMetadata.Claimant claimant;
    private final ClusterProbe probe;
    private final AgentLog log;
    private volatile Given given;

    /** Why the node may not run yet. */
    private volatile Optional<String> doubt = Optional.empty();

    public ClusterVerifier(
            Storage.OnDisk storage,
            DirectoryMetadata.Claimant claimant,
            Given given,
            ClusterProbe probe,
            AgentLog log) {
        this.storage = storage;
        this.claimant = claimant;
        this.given = given;
        this.probe = probe;
        this.log = log;
    }

    /**
     * Throws if other agents show that the directory is another cluster's, which may take two seconds. Returns the ids of
     * the keys that this host can vouch for, once it runs.
     */
    public List<Long> begin(DatagramPort port) {
        DirectoryCheck files = examine(given);
        if (files.standing() == Standing.UNPROVEN
                && given.seeds().isEmpty()
                && files.peers().isEmpty()) {
            throw files.refusal("belongs to a cluster with another key");
        }
        if (files.standing() == Standing.UNPROVEN || (files.standing() == Standing.PRESUMED && mayHaveMoved(files))) {
            PeerEvidence verdict = ask(port, files, given, List.of(), (from, packet) -> {});
            if (verdict.isDenied() && showsAnotherCluster(verdict)) {
                throw new OrreryException(CONFLICT, verdict.explain());
            }
            if (!verdict.isProven() && (files.standing() == Standing.UNPROVEN || verdict.hasForeignPeer())) {
                doubt = Optional.of(verdict.explain());
            }
        }
        return doubt.isPresent() ? List.of() : files.successor().keyIds();
    }

    public Optional<String> doubt() {
        return doubt;
    }

    public List<ClusterKey> keys() {
        return given.keys();
    }

    /** The start can no longer be refused, so the directory may be changed. */
    public void started() {
        DirectoryCheck files = examine(given);
        if (files.hasAnothersToken() && storage.dropToken()) {
            log.log(
                    WARNING,
                    "the data directory is a copy, or has had another owner, so its API token is no longer valid");
        }
        doubt.ifPresentOrElse(reason -> log.log(WARNING, reason), () -> claim(files));
    }

    /** Keeps asking until there is no doubt or the agent stops. It has the port to itself meanwhile. */
    public void awaitProof(DatagramPort port, EventLoop loop) {
        Set<Address> callers = new LinkedHashSet<>();
        while (doubt.isPresent() && !loop.isStopped()) {
            try {
                askAgain(port, loop, callers);
            } catch (IOException | ClosedSelectorException | OrreryException e) {
                if (!loop.isStopped()) {
                    log.warn("cannot find out whose data it has: " + e.getMessage(), null);
                    EventLoop.pause(RETRY_MILLIS);
                }
            }
        }
    }

    /**
     * Takes other keys while the agent runs, and returns whether they are others. Throws, having changed nothing, unless
     * they are its cluster's.
     *
     * @param apply gives them to the node, which cannot be released meanwhile
     */
    public synchronized boolean rekey(Given next, Runnable apply) {
        boolean changed = !next.keys().equals(given.keys());
        if (changed && doubt.isEmpty()) {
            DirectoryCheck files = examine(next);
            if (files.standing() != Standing.OURS) {
                requireProof(files, next);
            }
            claim(files);
        }
        if (changed) {
            apply.run();
        }
        given = next;
        return changed;
    }

    private void requireProof(DirectoryCheck files, Given next) {
        List<Address> members =
                Stream.concat(addresses(next).stream(), files.peers().stream()).toList();
        PeerEvidence verdict = new PeerEvidence(files, probe.ask(members, PeerEvidence.request(files, next.keys())));
        if (!verdict.isProven()) {
            throw new OrreryException(verdict.isDenied() ? CONFLICT : UNAVAILABLE, verdict.explain());
        }
    }

    private void askAgain(DatagramPort port, EventLoop loop, Set<Address> callers) throws IOException {
        Given now = given;
        DirectoryCheck files = examine(now);
        Crypto crypto = new NoiseCrypto(now.keys(), claimant.cluster(), new SecureRandom());
        // A host with no seed is found by those that have it as theirs, or that count it as failed.
        BiConsumer<Address, byte[]> listener = (from, packet) -> {
            if (HandshakeProbe.isHello(packet, crypto) && callers.add(from) && callers.size() > MAX_CALLERS) {
                callers.remove(callers.iterator().next());
            }
        };
        List<Address> heard = List.copyOf(callers);
        callers.clear();
        PeerEvidence verdict = files.standing() == Standing.OURS ? null : ask(port, files, now, heard, listener);
        if (verdict == null || verdict.isProven()) {
            accept(now, files);
            return;
        }
        boolean denied = verdict.isDenied();
        Optional<String> reason = Optional.of(verdict.explain());
        if (denied && !reason.equals(doubt)) {
            log.log(ERROR, reason.get());
        }
        doubt = reason;
        long until = EventLoop.nowMillis() + (denied ? RETRY_AFTER_DENIAL_MILLIS : RETRY_MILLIS);
        while (EventLoop.nowMillis() < until && given.equals(now) && !loop.isStopped()) {
            port.await(Math.min(RETRY_MILLIS, until - EventLoop.nowMillis()));
            ClusterProbe.receive(port, List.of(), listener);
        }
    }

    private synchronized void accept(Given proven, DirectoryCheck files) {
        if (proven.equals(given)) {
            claim(files);
            doubt = Optional.empty();
            log.log(INFO, "the data directory is this cluster's, so the agent joins");
        }
    }

    /** Only a directory that names no owner has its remembered peers asked, and then with the given keys alone. */
    private PeerEvidence ask(
            DatagramPort port,
            DirectoryCheck files,
            Given with,
            List<Address> callers,
            BiConsumer<Address, byte[]> listener) {
        List<Address> peers = files.standing() == Standing.PRESUMED ? files.peers() : List.of();
        List<Address> targets =
                Stream.of(callers, addresses(with), peers).flatMap(List::stream).toList();
        return new PeerEvidence(files, probe.ask(port, targets, PeerEvidence.request(files, with.keys()), listener));
    }

    private boolean mayHaveMoved(DirectoryCheck files) {
        return !given.seeds().isEmpty()
                && !(files.peers().isEmpty() && files.lastKeyIds().isEmpty())
                && addresses(given).stream().noneMatch(files.peers()::contains);
    }

    /**
     * A founder's key file may be left from an earlier cluster, so where that is all that a directory knows of keys, it
     * counts only if the host has never had a peer.
     */
    private static boolean showsAnotherCluster(PeerEvidence verdict) {
        DirectoryCheck files = verdict.files();
        return files.standing() == Standing.UNPROVEN
                || !files.installedKeyIds().isEmpty()
                || files.peers().isEmpty()
                || verdict.hasForeignPeer();
    }

    /** A full disk is no reason to refuse a start. The owner is written before any of the cluster's state is. */
    private void claim(DirectoryCheck files) {
        try {
            storage.claim(files.successor());
        } catch (OrreryException e) {
            log.log(WARNING, "cannot record whose data it has, and will keep trying: " + e.getMessage());
        }
    }

    private DirectoryCheck examine(Given with) {
        return storage.ownership(claimant, with.keys());
    }

    private static List<Address> addresses(Given with) {
        return with.seeds().stream()
                .flatMap(seed -> SeedResolver.lookUp(seed).stream())
                .map(Address::of)
                .toList();
    }
}
