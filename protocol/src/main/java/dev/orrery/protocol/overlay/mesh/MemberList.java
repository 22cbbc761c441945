package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.Names;
import dev.orrery.base.SerialNumbers;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.trust.Signer;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The hosts that belong to the mesh, whether or not they can be reached. Every host holds it all, so that whichever comes
 * to lead can tell who is lacking. It never says who is alive: only a complete tree does.
 *
 * <p>Of two entries for a name the higher version wins, and then the later status. A host writes its own entry, and steps
 * past any other under its name; the leader marks those that its tree lacks.
 */
final class MemberList {
    static final int MAX_ENTRIES = 65_536;

    enum Status {
        PRESENT,
        /** Until it is forgotten. */
        FAILED,
        /** Like the next, it is kept for a time, so that an older entry cannot bring the host back. */
        LEFT,

        /** It was forgotten. */
        GONE;

        boolean isMember() {
            return this == PRESENT || this == FAILED;
        }
    }

    /**
     * @param rival the run of an agent whose entry this one replaced; if that run sees it, two live hosts share the name
     * @param established whether the host had had a whole answer, and so keeps the name against a newcomer
     * @param founder whether the host vouches that this is a mesh, and not a few newcomers that have yet to reach one
     * @param proof under an authority, the host's signature while it contends with a namesake; otherwise empty
     */
    record Entry(
            Contact host,
            long version,
            Status status,
            long instance,
            long rival,
            boolean established,
            boolean founder,
            byte[] proof) {
        private static final String PURPOSE = "namesake";
        private static final int MAX_PROOF_BYTES = 2048;
        private static final Comparator<Entry> ORDER = Comparator.comparing(Entry::version, SerialNumbers::compare)
                .thenComparing(Entry::status)
                .thenComparingLong(Entry::hash);

        Entry as(Status other) {
            return new Entry(host, version, other, instance, rival, established, founder, proof);
        }

        /** No run of the host wrote it. */
        boolean isFromDisk() {
            return instance == 0 && status == Status.FAILED;
        }

        Entry signed(Signer signer) {
            byte[] signature = signer.sign(PURPOSE, statement());
            return new Entry(host, version, status, instance, rival, established, founder, signature);
        }

        boolean isSigned(Signer signer) {
            return signer.verifies(host.name(), PURPOSE, statement(), proof);
        }

        long hash() {
            return Hashes.of(Hashes.of(statement()), Hashes.of(proof));
        }

        void write(ByteWriter out) {
            out.raw(statement()).varint(proof.length).raw(proof);
        }

        /** Leaves out the contact's own proof: nobody sends to this address, and every host holds every entry. */
        private byte[] statement() {
            ByteWriter out = new ByteWriter().text(host.name());
            host.address().write(out);
            return out.varint(version)
                    .varint(status.ordinal())
                    .fixed64(instance)
                    .signed(rival)
                    .bool(established)
                    .bool(founder)
                    .toByteArray();
        }

        static Entry read(ByteReader in) {
            return new Entry(
                    new Contact(Names.readHost(in), Address.read(in)),
                    SerialNumbers.read(in),
                    in.oneOf(List.of(Status.values())),
                    in.fixed64(),
                    in.signed(),
                    in.bool(),
                    in.bool(),
                    in.raw(in.upTo(MAX_PROOF_BYTES)));
        }
    }

    /** Hears of each entry that is taken. */
    interface Listener {
        /** @param source the link that brought it; null if this host wrote it */
        void entered(Entry entry, @Nullable Link source);
    }

    private record Held(Entry entry, long expiresAt) {}

    private final NodeContext context;
    private final Listener listener;
    private final NavigableMap<String, Held> entries = new TreeMap<>();
    private long hash;
    private long revision;
    private int founders;
    private long expireAt = Time.NEVER;

    MemberList(NodeContext context, Listener listener) {
        this.context = context;
        this.listener = listener;
    }

    /** Of the members alone, since each host drops those in its own time. */
    long hash() {
        return hash;
    }

    boolean hasFounder() {
        return founders > 0;
    }

    long revision() {
        return revision;
    }

    Set<String> names() {
        return entries.keySet();
    }

    Stream<Entry> entries() {
        return entries.values().stream().map(Held::entry);
    }

    /** A host that left from this address is back, but cannot be talked to. It is no longer safe to leave it out. */
    void foundUnreachable(Address address) {
        entries()
                .filter(entry ->
                        entry.status == Status.LEFT && entry.host.address().equals(address))
                .toList()
                .forEach(this::markFailed);
    }

    @Nullable
    Entry entry(String name) {
        Held held = entries.get(name);
        return held == null ? null : held.entry;
    }

    boolean isGone(String name) {
        Entry entry = entry(name);
        return entry != null && !entry.status.isMember();
    }

    /** The hosts that belong to the mesh and are not among those given. */
    List<Entry> absentFrom(Set<String> alive) {
        return entries()
                .filter(entry -> entry.status.isMember() && !alive.contains(entry.host.name()))
                .toList();
    }

    /** Takes an entry of this host's making, unless a later one is held. */
    void enter(Entry entry) {
        take(entry, context.config.forgetAfterMillis(), null);
    }

    void write(Collection<String> names, ByteWriter out) {
        out.list(names.stream().map(entries::get).filter(Objects::nonNull).toList(), (held, to) -> {
            held.entry.write(to);
            to.varint(held.expiresAt == Time.NEVER ? 0 : Math.max(0, held.expiresAt - context.now()));
        });
    }

    /**
     * Reads one of the entries that {@link #write} wrote.
     *
     * @param distrustsDisks whether a host that only some disk remembers must be one that this mesh has forgotten
     */
    void learn(ByteReader in, Link source, boolean distrustsDisks) {
        Entry entry = Entry.read(in);
        long lifeMillis = Math.min(Math.max(0, in.varint()), NodeConfig.MAX_FORGET_AFTER_MILLIS);
        if (distrustsDisks && entry.isFromDisk() && entry(entry.host.name()) == null) {
            enter(entry.as(Status.GONE));
        } else {
            take(entry, lifeMillis, source);
        }
    }

    long poll() {
        long now = context.now();
        if (now >= expireAt) {
            expireAt = Time.NEVER;
            for (Held held : List.copyOf(entries.values())) {
                if (now < held.expiresAt) {
                    expireAt = Math.min(expireAt, held.expiresAt);
                } else if (held.entry.status == Status.FAILED) {
                    enter(held.entry.as(Status.GONE));
                } else {
                    entries.remove(held.entry.host.name());
                }
            }
        }
        return expireAt;
    }

    private void take(Entry entry, long lifeMillis, @Nullable Link source) {
        Entry before = entry(entry.host.name());
        if (before == null ? !hasRoom() : Entry.ORDER.compare(entry, before) <= 0) {
            return;
        }
        long expiresAt = entry.status == Status.PRESENT ? Time.NEVER : context.now() + lifeMillis;
        entries.put(entry.host.name(), new Held(entry, expiresAt));
        expireAt = Math.min(expireAt, expiresAt);
        hash += share(entry) - share(before);
        founders += founders(entry) - founders(before);
        revision++;
        listener.entered(entry, source);
        // A run that leaves steps past its own entry, so it never knew of another run's at that version.
        if (before != null
                && before.status.isMember()
                && entry.status == Status.LEFT
                && before.instance != entry.instance
                && before.instance != 0
                && entry.instance != 0
                && SerialNumbers.next(before.version) == entry.version) {
            markFailed(entry);
        }
    }

    private void markFailed(Entry left) {
        enter(new Entry(left.host, SerialNumbers.next(left.version), Status.FAILED, 0, 0, false, false, new byte[0]));
    }

    private boolean hasRoom() {
        if (entries.size() < MAX_ENTRIES || entries.values().removeIf(held -> !held.entry.status.isMember())) {
            return true;
        }
        context.log.warn(
                "ledger", "the mesh has its limit of " + MAX_ENTRIES + " hosts; forget those that have failed");
        return false;
    }

    private static int founders(@Nullable Entry entry) {
        return entry != null && entry.founder && entry.status.isMember() ? 1 : 0;
    }

    private static long share(@Nullable Entry entry) {
        return entry == null || !entry.status.isMember() ? 0 : entry.hash();
    }
}
