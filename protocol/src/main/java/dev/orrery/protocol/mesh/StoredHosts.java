package dev.orrery.protocol.mesh;

import dev.orrery.protocol.NodeConfig;
import dev.orrery.protocol.fold.Acquaintance;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.KnownHost;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.support.Hashes;
import dev.orrery.protocol.support.Serial;
import dev.orrery.protocol.support.Time;
import java.util.List;

/**
 * Carries the ledger across a restart, so that a mesh whose hosts have all restarted still knows by name whom it lacks.
 * A mesh that has run for longer than it takes to forget a host knows better than any disk, and is told nothing.
 */
final class StoredHosts {
    private final Station station;
    private final Ledger ledger;
    private List<KnownHost> stored;
    private long unbrokenSince = Time.NEVER;
    private long listedRevision = -1;
    private List<KnownHost> listed = List.of();

    StoredHosts(Station station, Ledger ledger, Acquaintance remembered) {
        this.station = station;
        this.ledger = ledger;
        // A host that has another name now does not miss its earlier self.
        boolean renamed = !remembered.name().equals(station.self.name());
        this.stored = remembered.meshHosts().stream()
                .filter(host -> !renamed || !host.name().equals(remembered.name()))
                .toList();
    }

    /** For how long the ledger has been kept without a break, here or by the hosts that handed it on. */
    long unbrokenMillis() {
        return Math.max(0, station.time.since(unbrokenSince));
    }

    /** Whether every host that failed before this ledger began has been forgotten. */
    boolean isOlderThanAnyFailure() {
        return unbrokenMillis() >= station.config.forgetAfterMillis();
    }

    /** Adds what was stored to the ledger, once that holds a neighbour's, or no neighbour has come. */
    void restore(long neighborUnbrokenMillis) {
        long millis = Math.min(Math.max(0, neighborUnbrokenMillis), NodeConfig.MAX_FORGET_AFTER_MILLIS);
        unbrokenSince = Math.min(unbrokenSince, station.now() - millis);
        if (!isOlderThanAnyFailure()) {
            stored.stream().filter(this::isNews).map(StoredHosts::entry).forEach(ledger::enter);
        }
        stored = List.of();
    }

    List<KnownHost> toStore() {
        if (ledger.revision() != listedRevision) {
            listedRevision = ledger.revision();
            List<KnownHost> hosts = ledger.entries().map(StoredHosts::known).toList();
            listed = station.effects.share(Hashes.of(ledger.hash(), hosts.hashCode()), hosts);
        }
        return listed;
    }

    private boolean isNews(KnownHost host) {
        Ledger.Entry held = ledger.entry(host.name());
        int order = held == null ? 1 : Serial.compare(host.version(), held.version());
        return order > 0 || (order == 0 && host.status() != KnownHost.Status.MEMBER);
    }

    private static KnownHost known(Ledger.Entry entry) {
        KnownHost.Status status = switch (entry.status()) {
            case PRESENT, FAILED -> KnownHost.Status.MEMBER;
            case LEFT -> KnownHost.Status.LEFT;
            case GONE -> KnownHost.Status.FORGOTTEN;
        };
        return new KnownHost(entry.host().name(), entry.host().address(), entry.version(), status);
    }

    private static Ledger.Entry entry(KnownHost host) {
        Ledger.Status status = switch (host.status()) {
            case MEMBER -> Ledger.Status.FAILED;
            case LEFT -> Ledger.Status.LEFT;
            case FORGOTTEN -> Ledger.Status.GONE;
        };
        return new Ledger.Entry(
                new Contact(host.name(), host.address()), host.version(), status, 0, 0, false, false, new byte[0]);
    }
}
