package dev.orrery.agent.internal.join;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.join.ClusterProbe.Attempt;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.PeerProfile;
import java.util.List;
import java.util.function.Supplier;

/**
 * Finds other agents behind a seed that leads this one back to itself. Most load balancers keep a client's port with the
 * backend that they first picked for it, so trying again from the agent's own port would never reach another.
 */
public final class LoadBalancedSeeds {
    /** With two backends, the chance that all these ports lead back to this host is 1 in 65,536. */
    private static final int PORTS = 16;

    private static final long MIN_PAUSE_MILLIS = 250;
    private static final long MAX_PAUSE_MILLIS = 30_000;

    private final String host;
    private final ClusterProbe probe;
    private final Supplier<List<ClusterKey>> keys;
    private long pauseMillis = MIN_PAUSE_MILLIS;
    private long nextAt;

    public LoadBalancedSeeds(String host, ClusterProbe probe, Supplier<List<ClusterKey>> keys) {
        this.host = host;
        this.probe = probe;
        this.keys = keys;
    }

    /**
     * The addresses that other agents behind the seed advertise; none if the last search was too recent. One thread
     * calls it at a time.
     */
    List<Address> behind(Address seed) {
        if (MonotonicClock.nowMillis() < nextAt) {
            return List.of();
        }
        List<Attempt> attempts = probe.askFromPorts(
                PORTS,
                seed,
                new ClusterProbe.Request(
                        keys.get(), List.of(), sofar -> sofar.stream().anyMatch(this::reachedAnother)));
        nextAt = MonotonicClock.nowMillis() + pauseMillis;
        pauseMillis = Math.min(MAX_PAUSE_MILLIS, 2 * pauseMillis);
        return attempts.stream()
                .filter(this::reachedAnother)
                .flatMap(attempt -> attempt.handshakeProbe().profile().stream())
                .map(PeerProfile::address)
                .distinct()
                .toList();
    }

    private boolean reachedAnother(Attempt attempt) {
        return attempt.handshakeProbe()
                .peer()
                .filter(name -> !name.equals(host))
                .isPresent();
    }
}
