package dev.orrery.coordination.invariants;

import dev.orrery.coordination.support.Inputs;
import dev.orrery.coordination.support.Notebook;
import dev.orrery.protocol.support.Hashes;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** One host's copy of the invariants. Of two entries for a name the later wins, so copies merge in any order. */
final class Register implements Notebook.Chapter {
    /** Past this many the oldest removals go, and a host that was away all that while could bring one back. */
    private static final int MAX_ENTRIES = 1024;

    private static final long MAX_VERSION = 1L << 62;
    private static final Comparator<Entry> ORDER =
            Comparator.comparingLong(Entry::version).thenComparing(Entry::sql).thenComparing(Entry::name);

    /** Removals from the oldest, and only then invariants from the newest. */
    private static final Comparator<Entry> DISPENSABLE = Comparator.<Entry, Boolean>comparing(
                    entry -> !entry.sql.isEmpty())
            .thenComparingLong(entry -> entry.sql.isEmpty() ? entry.version : -entry.version);

    /** With no SQL it is a removal. */
    record Entry(String name, long version, String sql) {
        long hash() {
            return Hashes.of(Hashes.of(name + " " + sql), version);
        }

        void write(ByteWriter out) {
            out.text(name).varint(version).text(sql);
        }

        static Entry read(ByteReader in) {
            Entry entry = new Entry(in.text(), in.varint(), in.text());
            if (!Inputs.isName(entry.name)
                    || entry.version < 0
                    || entry.version > MAX_VERSION
                    || entry.sql.length() > Invariant.MAX_SQL_BYTES) {
                throw new MalformedException("an invariant is past its limits");
            }
            return entry;
        }
    }

    private final Map<String, Entry> entries = new TreeMap<>();
    private final Map<String, Entry> unsaved = new TreeMap<>();
    private long hash;

    /** Equal for equal copies. */
    long hash() {
        return hash;
    }

    Collection<Entry> entries() {
        return entries.values();
    }

    /** By name. */
    List<Invariant> invariants() {
        return entries.values().stream()
                .filter(entry -> !entry.sql.isEmpty())
                .map(entry -> new Invariant(entry.name, entry.sql))
                .toList();
    }

    Optional<Invariant> find(String name) {
        return Optional.ofNullable(entries.get(name))
                .filter(entry -> !entry.sql.isEmpty())
                .map(entry -> new Invariant(name, entry.sql));
    }

    /** An entry that is later than all that are held. */
    Entry draft(String name, String sql) {
        long latest = entries.values().stream().mapToLong(Entry::version).max().orElse(0);
        return new Entry(name, Math.min(MAX_VERSION, latest + 1), sql);
    }

    void merge(List<Entry> others) {
        for (Entry entry : others) {
            Entry held = entries.get(entry.name);
            if (held == null || ORDER.compare(entry, held) > 0) {
                entries.put(entry.name, entry);
                unsaved.put(entry.name, entry);
                hash += entry.hash() - (held == null ? 0 : held.hash());
            }
        }
        if (entries.size() > MAX_ENTRIES) {
            entries.values().stream()
                    .sorted(DISPENSABLE)
                    .limit(entries.size() - MAX_ENTRIES)
                    .toList()
                    .forEach(this::drop);
        }
    }

    private void drop(Entry entry) {
        entries.remove(entry.name);
        unsaved.remove(entry.name);
        hash -= entry.hash();
    }

    @Override
    public boolean hasNews() {
        return !unsaved.isEmpty();
    }

    @Override
    public void write(ByteWriter out, boolean whole) {
        out.list((whole ? entries : unsaved).values(), Entry::write);
        unsaved.clear();
    }

    @Override
    public Runnable read(ByteReader in, long writtenAt) {
        List<Entry> stored = in.list(Entry::read);
        return () -> {
            merge(stored);
            unsaved.clear();
        };
    }
}
