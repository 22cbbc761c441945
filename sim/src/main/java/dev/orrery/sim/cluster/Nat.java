package dev.orrery.sim.cluster;

import dev.orrery.protocol.transport.Address;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A router in front of one host, which tracks flows as Linux does. The port that the host advertises is forwarded to it,
 * and replies to what came in there leave from there. A flow that the host begins leaves from a new port, which only that
 * flow's peer can use, and only until the mapping expires or is dropped.
 */
public final class Nat {
    private static final int FIRST_PORT = 32_768;
    private static final int PORTS = 28_000;

    /** A flow's two ends as the network sees them. */
    record Ends(Address outside, Address peer) {}

    private static final class Mapping {
        final Ends ends;

        /** The peer's address as the host sees it. Its port differs if the host has another flow with that peer. */
        final Address inside;

        long usedAt;

        Mapping(Ends ends, Address inside) {
            this.ends = ends;
            this.inside = inside;
        }
    }

    private final long timeoutMillis;
    private final Map<Address, Mapping> byInside = new HashMap<>();
    private final Map<Ends, Mapping> byEnds = new HashMap<>();
    private @Nullable Address current;
    private int portsUsed;
    private long sweptAt;

    /** @param timeoutMillis how long a mapping lasts with no packet in either direction */
    public Nat(long timeoutMillis) {
        if (timeoutMillis <= 0) {
            throw new IllegalArgumentException("a NAT's mappings must last above 0 ms, not " + timeoutMillis);
        }
        this.timeoutMillis = timeoutMillis;
    }

    /** Forgets every mapping, as a router does when it restarts. The host's flows then get new ports. */
    public void rebind() {
        byInside.clear();
        byEnds.clear();
    }

    /** Where a packet that the host sends appears to come from, and where it goes. */
    Ends outbound(Address advertised, Address to, long now) {
        follow(advertised);
        Mapping mapping = unlessExpired(byInside.get(to), now);
        if (mapping == null) {
            mapping = open(new Ends(withNewPort(advertised), to), to, now);
        }
        mapping.usedAt = now;
        return mapping.ends;
    }

    /** The source that the host sees on a packet that arrives, or null if the packet is dropped. */
    @Nullable
    Address inbound(Address advertised, Ends ends, long now) {
        follow(advertised);
        Mapping mapping = unlessExpired(byEnds.get(ends), now);
        if (mapping == null) {
            if (!ends.outside().equals(advertised)) {
                return null;
            }
            boolean clashes = unlessExpired(byInside.get(ends.peer()), now) != null;
            mapping = open(ends, clashes ? withNewPort(ends.peer()) : ends.peer(), now);
        }
        mapping.usedAt = now;
        return mapping.inside;
    }

    /** A router that gets another address loses the mappings of the old one. */
    private void follow(Address advertised) {
        if (!advertised.equals(current)) {
            current = advertised;
            rebind();
        }
    }

    private Mapping open(Ends ends, Address inside, long now) {
        if (now - sweptAt > timeoutMillis) {
            sweptAt = now;
            byInside.values().removeIf(mapping -> hasExpired(mapping, now));
            byEnds.values().removeIf(mapping -> hasExpired(mapping, now));
        }
        Mapping mapping = new Mapping(ends, inside);
        byInside.put(inside, mapping);
        byEnds.put(ends, mapping);
        return mapping;
    }

    private @Nullable Mapping unlessExpired(@Nullable Mapping mapping, long now) {
        return mapping == null || hasExpired(mapping, now) ? null : mapping;
    }

    private boolean hasExpired(Mapping mapping, long now) {
        return now - mapping.usedAt > timeoutMillis;
    }

    private Address withNewPort(Address address) {
        Address other;
        do {
            portsUsed = (portsUsed + 1) % PORTS;
            other = new Address(address.high(), address.low(), FIRST_PORT + portsUsed);
        } while (other.equals(address));
        return other;
    }
}
