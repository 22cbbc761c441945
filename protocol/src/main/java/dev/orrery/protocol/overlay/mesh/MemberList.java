package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.Names;
import dev.orrery.base.SerialNumbers;
import dev.orrery.base.Signal;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.KnownHost.Status;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.trust.Signer;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The hosts that belong to the mesh, whether or not they can be reached. Every host holds the whole list, so that any
 * leader can tell who is missing from its tree. Only a complete tree says who is alive.
 *
 * <p>Of two entries for a name, the higher version wins, and then the later status. Each host writes its own entry,
 * with a version above that of any other entry for its name. The leader marks as failed the hosts that its tree lacks.
 */
final class MemberList {
    static final int MAX_ENTRIES = 65_536;

    /**
     * @param rival the instance whose entry this one replaced; if that instance sees it, two live hosts share the name
     * @param established whether the host had been in a complete tree, and so keeps its name against a newcomer
     * @param founder whether the host vouches that this is a mesh, and not a few newcomers that have yet to reach one
     * @param proof under an authority, the host's signature while another host claims its name; otherwise empty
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

        /** An entry about a host that no run of that host wrote. */
        static Entry secondHand(Contact host, long version, Status status) {
            return new Entry(host, version, status, 0, 0, false, false, new byte[0]);
        }

        Entry as(Status other) {
            return new Entry(host, version, other, instance, rival, established, founder, proof);
        }

        /**
         * Whether it says that the host failed, and no run of that host wrote it. Entries from a disk are such.
         */
        boolean isFromDisk() {
            return instance == 0 && status == Status.FAILED;
        }

        Entry signed(Signer signer) {
            byte[] signature = signer.sign(PURPOSE, content());
            return new Entry(host, version, status, instance, rival, established, founder, signature);
        }

        boolean isSigned(Signer signer) {
            return signer.verifies(host.name(), PURPOSE, content(), proof);
        }

        long hash() {
            return Hashes.of(Hashes.of(content()), Hashes.of(proof));
        }

        void write(ByteWriter out) {
            out.raw(content()).varint(proof.length).raw(proof);
        }

        /** All but the proof. It omits the contact's own signature too, since nobody sends to this address. */
        private byte[] content() {
            ByteWriter out = new ByteWriter().text(host.name());
            host.address().write(out);
            return out.varint(version)
                    .varint(Status.CODES.code(status))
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
                    Status.CODES.read(in),
                    in.fixed64(),
                    in.signed(),
                    in.bool(),
                    in.bool(),
                    in.raw(in.upTo(MAX_PROOF_BYTES)));
        }
    }

    private record Held(Entry entry, long expiresAt) {}

    final Signal changes = new Signal();

    private final NodeContext context;
    private final Task expiry;
    private final NavigableMap<String, Held> entries = new TreeMap<>();
    private BiConsumer<String, @Nullable Link> listener = (name, source) -> {};
    private long hash;
    private int founders;

    MemberList(NodeContext context) {
        this.context = context;
        this.expiry = context.scheduler.task(TurnStep.EXPIRE, this::expire);
    }

    /** Tells the listener the name of each new entry, and the link that brought it or null if this host made it. */
    void onEntry(BiConsumer<String, @Nullable Link> newListener) {
        listener = newListener;
    }

    /** It covers only members, since each host drops the other entries at a time of its own. */
    long hash() {
        return hash;
    }

    boolean hasFounder() {
        return founders > 0;
    }

    Set<String> names() {
        return entries.keySet();
    }

    Stream<Entry> entries() {
        assert totalsMatchEntries();
        return entries.values().stream().map(Held::entry);
    }

    /** An agent runs again where a host left, but will not link with this one. So that host now counts as failed. */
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

    boolean hasDeparted(String name) {
        Entry entry = entry(name);
        return entry != null && !entry.status.isMember();
    }

    /** The hosts that belong to the mesh and are not among those given. */
    List<Entry> absentFrom(Set<String> alive) {
        return entries()
                .filter(entry -> entry.status.isMember() && !alive.contains(entry.host.name()))
                .toList();
    }

    /** Adds an entry that this host made, unless a later one is held. */
    void put(Entry entry) {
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
     * @param distrustsDisks whether a host that is known only from some disk is one that this mesh has forgotten
     */
    void read(ByteReader in, Link source, boolean distrustsDisks) {
        Entry entry = Entry.read(in);
        long lifeMillis = Math.min(Math.max(0, in.varint()), NodeConfig.MAX_FORGET_AFTER_MILLIS);
        if (distrustsDisks && entry.isFromDisk() && entry(entry.host.name()) == null) {
            put(entry.as(Status.FORGOTTEN));
        } else {
            take(entry, lifeMillis, source);
        }
    }

    private long expire() {
        long dueAt = Time.NEVER;
        for (Held held : List.copyOf(entries.values())) {
            if (context.now() < held.expiresAt) {
                dueAt = Math.min(dueAt, held.expiresAt);
            } else if (held.entry.status == Status.FAILED) {
                put(held.entry.as(Status.FORGOTTEN));
            } else {
                entries.remove(held.entry.host.name());
                changes.fire();
            }
        }
        return dueAt;
    }

    private void take(Entry entry, long lifeMillis, @Nullable Link source) {
        Entry before = entry(entry.host.name());
        if (before == null ? !hasRoom() : Entry.ORDER.compare(entry, before) <= 0) {
            return;
        }
        long expiresAt = entry.status == Status.PRESENT ? Time.NEVER : context.now() + lifeMillis;
        entries.put(entry.host.name(), new Held(entry, expiresAt));
        expiry.wakeAt(expiresAt);
        hash += hashOf(entry) - hashOf(before);
        founders += founders(entry) - founders(before);
        listener.accept(entry.host.name(), source);
        changes.fire();
        // A run that leaves adds one to its own version. If another run's entry has that earlier version, the leaver
        // never saw it, so the other run may be the later one and must not be hidden.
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
        put(Entry.secondHand(left.host, SerialNumbers.next(left.version), Status.FAILED));
    }

    private boolean hasRoom() {
        if (entries.size() < MAX_ENTRIES || entries.values().removeIf(held -> !held.entry.status.isMember())) {
            return true;
        }
        context.log.warn(
                "members", "the mesh has its limit of " + MAX_ENTRIES + " hosts; forget those that have failed");
        return false;
    }

    private boolean totalsMatchEntries() {
        return hash
                        == entries.values().stream()
                                .mapToLong(held -> hashOf(held.entry))
                                .sum()
                && founders
                        == entries.values().stream()
                                .mapToInt(held -> founders(held.entry))
                                .sum();
    }

    private static int founders(@Nullable Entry entry) {
        return entry != null && entry.founder && entry.status.isMember() ? 1 : 0;
    }

    private static long hashOf(@Nullable Entry entry) {
        return entry == null || !entry.status.isMember() ? 0 : entry.hash();
    }
}
