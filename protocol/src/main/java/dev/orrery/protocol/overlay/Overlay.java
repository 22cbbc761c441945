package dev.orrery.protocol.overlay;

import dev.orrery.base.Signal;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.Dispatcher;
import dev.orrery.protocol.transport.Address;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How the hosts are connected: as a tree of zones, or as a mesh. An overlay keeps track of who is alive, carries the catalog
 * and the standing queries' states, and takes requests to hosts and their replies back. Code above it never asks which it is.
 */
public interface Overlay extends Dispatcher.Default {
    /** The longest that {@link #ask} takes. */
    long ASK_MILLIS = 10_000;

    /** The longest that {@link #leave} takes. */
    long MAX_LEAVE_MILLIS = 6_000;

    /** In the reply to a {@link Request.Forget}: a failed host was forgotten. */
    byte FORGOTTEN = 1;

    /** A round trip that every wait allows for, however quick the network. */
    static long quickRoundTripMillis(long failureTimeoutMillis) {
        return Math.min(100, failureTimeoutMillis / 30);
    }

    /** Fires when anything that its methods return may have changed, {@link #joined} included. */
    Signal changes();

    /** The addresses that the operator gave. */
    void seeds(List<Address> seeds);

    boolean joined();

    /** Why it has not joined. */
    String problem();

    /** When there was last evidence that what {@link #local} returns is current. */
    long currentAsOf();

    /** Why peers cannot reach this host at its advertised address; empty unless that is known. Any thread may call it. */
    default Optional<String> unreachableReason() {
        return Optional.empty();
    }

    /** The peers that answer, but to which updates have long been on their way, each with for how many milliseconds. */
    Map<Address, Long> stuckUpdates();

    /** The failure timeout of the most patient host that this one knows of, lengthened for its slowest path. */
    long detectionMillis();

    /** A few live hosts that this one can talk to, the nearest first. */
    List<Contact> peers();

    /** Whether this host can send straight to any other, and not only to its {@link #peers}. */
    boolean reachesAllDirectly();

    /** The round trip to the farthest host, if messages to it must be relayed. It leaves out time in queues. */
    default long relayedRoundTripMillis() {
        return 0;
    }

    /** A host that all who can reach each other soon agree on; empty if there is none yet. */
    Optional<String> hub();

    /** What to remember across a restart; null until it has joined. */
    @Nullable
    PeerCache peerCache();

    /** How many rows of other hosts' making it holds. */
    int rowsHeld();

    /** By this host's tables. */
    Headcount headcount();

    /** Changes whenever all the hosts are counted afresh. Some may then have come and others gone, with the same headcount. */
    default long countEpoch() {
        return 0;
    }

    /** Replaces this host's own states. */
    void publish(Cells cells);

    /** Tells the cluster of an entry that this host has put in the catalog. */
    void announce(Entry entry);

    /** A standing query's states from this host's tables; null if they do not hold that zone. */
    @Nullable
    StandingState local(long queryId, String zone);

    /** Takes a request to the hosts of a scope, and merges their replies. It calls back exactly once, perhaps before it returns. */
    void ask(Scope scope, Request request, Consumer<Reply> done);

    /** Says goodbye, and takes no further part. */
    void leave(Runnable done);
}
