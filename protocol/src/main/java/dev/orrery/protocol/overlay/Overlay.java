package dev.orrery.protocol.overlay;

import dev.orrery.api.Member;
import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A way to fold a cluster: it keeps track of who is alive, carries states and definitions, and takes questions to hosts
 * and their replies back. A callback comes exactly once, within {@link #ASK_MILLIS}, and possibly before the call returns.
 */
public interface Overlay {
    long ASK_MILLIS = 10_000;

    /** In the state that {@link #forget} returns: a failed host was forgotten. */
    byte FORGOTTEN = 1;

    /** What a fabric needs from the node above it. */
    interface Client {
        Catalog catalog();

        /** Takes in definitions that a peer sent. */
        void learn(Catalog.News news);

        /** Compares catalogs with a peer whose hash differs. */
        void reconcile(Address peer);

        /** Throws {@link MalformedException} for a question that this host cannot answer. */
        RequestHandler survey(byte[] question);

        /** Something that {@link #local} returns may have changed. */
        void changed();
    }

    /** May throw {@link MalformedException}. */
    void receive(MessageType type, Peer from, ByteReader in);

    /** Does what is due, and returns when it next has work. */
    long poll();

    /** The addresses that the operator gave. */
    void seeds(List<Address> seeds);

    /** An address turned out to be this host's own. */
    void reachedSelf(Address address);

    /** A peer would not shake hands. */
    void refused(Address by, Refusal reason);

    boolean joined();

    /** Why it has not joined. */
    String problem();

    /** When there was last evidence that what {@link #local} returns is current. */
    long currentAsOf();

    /** A few live hosts that this one can talk to, the nearest first. */
    List<Contact> peers();

    /** A host that all who can reach each other soon agree on; empty if there is none yet. */
    Optional<String> hub();

    /** What to remember across a restart; null until it has joined. */
    @Nullable
    PeerCache peerCache();

    /** How many rows of other hosts' making it holds. */
    int rowsHeld();

    /** By this host's tables. */
    Headcount headcount();

    /** Replaces this host's own states. */
    void publish(Cells cells);

    /** Tells the cluster of an entry that this host has put in the catalog. */
    void announce(Entry entry);

    /** A standing query's states from this host's tables; null if they do not hold that zone. */
    @Nullable
    StandingState local(long queryId, String zone);

    /** The same from a host that holds the zone, as one encoded state. */
    void remote(long queryId, String zone, Consumer<Reply> done);

    /** Puts a question to every host of a zone. */
    void surveyZone(String zone, byte[] question, Consumer<Reply> done);

    void surveyHost(String host, byte[] question, Consumer<Reply> done);

    /** Lists a zone's hosts, live and failed, as {@link Member} records. */
    void members(String zone, Consumer<Reply> done);

    /** Lists a zone's live children, as {@link Child} records with the cells of the given queries. */
    void children(String zone, List<Long> queryIds, Consumer<Reply> done);

    /** Stops counting a failed host, or the failed hosts of a zone. */
    void forget(String name, Consumer<Reply> done);

    /** Says goodbye, and takes no further part. */
    void leave(Runnable done);
}
