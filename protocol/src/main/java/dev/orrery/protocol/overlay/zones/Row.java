package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.base.SerialNumbers;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.CellUpdate;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.NameSketch;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One immutable version of what is known about a host, a zone or a range.
 *
 * <p>Versions order by term, issuer, status and counter. An issuer raises the counter at each change; a host that takes
 * a row over, or refutes a report of its death, raises the term. A host's own row is the case in which the term is its
 * incarnation. Rows that agree in all but the counter share a <i>lineage</i>, and travel as a {@link Delta}.
 */
final class Row implements Branch {

    private static final long MAX_NUMBER = 1L << 61;

    /** In the order in which they supersede each other. */
    enum Status {
        ALIVE(0),
        FAILED(1),
        LEFT(2),
        /** Forgotten, or for a range, dissolved into its children. */
        GONE(3);

        static final EnumCodes<Status> CODES = EnumCodes.of(values(), status -> status.number);

        final int number;

        Status(int number) {
            this.number = number;
        }
    }

    /** @param issuer the instance of the agent that began the term */
    record Version(long term, long issuer, Status status, long counter) {
        static final Comparator<Version> ORDER = Comparator.comparing(Version::term, SerialNumbers::compare)
                .thenComparingLong(Version::issuer)
                .thenComparing(Version::status)
                .thenComparingLong(Version::counter);

        Version at(long newCounter) {
            return new Version(term, issuer, status, newCounter);
        }
    }

    final Version version;
    final long stamp;
    final Cells cells;
    final long lineage;

    /** Covers the contents too, so that copies which differ by a fault are found and repaired. */
    final long fingerprint;

    private final Key key;
    private final Head head;

    private final long headHash;
    private final History history;

    /** The counter at which each part that a {@link Delta} can carry last changed, or a later one. */
    private record History(long countsChangedAt, long namesChangedAt, long shapeChangedAt, List<CellHistory> cells) {
        static History allNew(long counter, Cells cells) {
            return new History(
                    counter, counter, counter, Collections.nCopies(cells.size(), CellHistory.startingAt(counter)));
        }
    }

    /** Gives the history of a cell that two versions both have, from its positions in them. */
    private interface CellChange {
        CellHistory apply(CellHistory before, int oldIndex, int newIndex);
    }

    private Row(Key key, Version version, long stamp, Head head, long headHash, Cells cells, History history) {
        this.key = key;
        this.version = version;
        this.stamp = stamp;
        this.head = head;
        this.headHash = headHash;
        this.cells = cells;
        this.history = history;
        this.lineage = Hashes.of(Hashes.of(key.id, version.term), Hashes.of(version.issuer, version.status.number));
        this.fingerprint =
                Hashes.of(Hashes.of(lineage, Hashes.of(version.counter, stamp)), Hashes.of(headHash, cells.hash()));
    }

    private Row(Key key, Version version, long stamp, Head head, Cells cells) {
        this(key, version, stamp, head, head.hash(), cells, History.allNew(version.counter, cells));
    }

    private History historyAfter(
            long counter, boolean counts, boolean names, boolean shape, Cells newCells, CellChange change) {
        CellHistory[] histories = new CellHistory[newCells.size()];
        for (int i = 0; i < histories.length; i++) {
            int old = cells.indexOf(newCells.idAt(i));
            histories[i] = old < 0 || newCells.at(i).isDropped()
                    ? CellHistory.startingAt(counter)
                    : change.apply(history.cells.get(old), old, i);
        }
        return new History(
                counts || shape ? counter : history.countsChangedAt,
                names || shape ? counter : history.namesChangedAt,
                shape ? counter : history.shapeChangedAt,
                List.of(histories));
    }

    private Row successor(long counter, long newStamp, Head newHead, Cells newCells, History newHistory) {
        boolean same = newHead.equals(head);
        return new Row(
                key,
                version.at(counter),
                newStamp,
                same ? head : newHead,
                same ? headHash : newHead.hash(),
                newCells,
                newHistory);
    }

    /** The first row of a new term, which supersedes the one held. */
    static Row first(Key key, @Nullable Row held, Status status, Head head, Cells cells, NodeContext issuer) {
        Version version =
                new Version(held == null ? 1 : SerialNumbers.next(held.version.term), issuer.instance, status, 1);
        return new Row(key, version, issuer.clock.stamp(), head, cells);
    }

    /** The same for a row that is not alive. */
    static Row tombstone(Key key, @Nullable Row held, Status status, Head head, NodeContext issuer) {
        return first(key, held, status, head, Cells.NONE, issuer);
    }

    /** The next version; null if it would say nothing new. */
    @Nullable
    Row next(Head newHead, Cells newCells, long newStamp) {
        if (newHead.equals(head) && newCells.hash() == cells.hash()) {
            return null;
        }
        long counter = version.counter + 1;
        boolean sameShape = newHead.hasSameContacts(head) && newCells.hasSameIds(cells);
        History after = historyAfter(
                counter,
                !newHead.equals(head),
                !newHead.names().equals(head.names()),
                !sameShape,
                newCells,
                (before, old, index) -> before.afterChange(cells.at(old), newCells.at(index), counter));
        return successor(counter, newStamp, newHead, newCells, after);
    }

    /** The same version, with some cells dropped or restored; null if they are the ones that it has. */
    @SuppressWarnings("ReferenceEquality")
    @Nullable
    Row withCells(Cells equal) {
        if (equal == cells) {
            return null;
        }
        assert equal.hash() == cells.hash();
        return successor(
                version.counter,
                stamp,
                head,
                equal,
                historyAfter(version.counter, false, false, false, equal, (before, old, index) -> before));
    }

    /** With the cells that were dropped here taken from another copy; null if that has none of them. */
    @Nullable
    Row restoredFrom(Row other) {
        return withCells(cells.map((id, cell) -> {
            Cell theirs = cell.isDropped() ? other.cells.get(id) : null;
            return theirs != null && !theirs.isDropped() && theirs.hash() == cell.hash() ? theirs : cell;
        }));
    }

    /** This row's tombstone. It supersedes every live version of the term, seen or not. */
    Row toTombstone(Status status, Head lastHead, long newStamp) {
        return new Row(
                key,
                new Version(version.term, version.issuer, status, version.counter),
                newStamp,
                lastHead,
                Cells.NONE);
    }

    @Override
    public Key key() {
        return key;
    }

    @Override
    public Head head() {
        return head;
    }

    @Override
    public @Nullable Cell states(long queryId) {
        Cell cell = cells.get(queryId);
        return cell == null ? null : cell.orRefusal(key::label);
    }

    boolean isAlive() {
        return version.status == Status.ALIVE;
    }

    boolean isGone() {
        return version.status == Status.GONE;
    }

    /** Whether its hosts have all left or been forgotten, or it is a dissolved range. */
    boolean hasNoHosts() {
        return version.status.compareTo(Status.LEFT) >= 0;
    }

    /** Whether it is a range that has given way to its children's rows. */
    boolean isDissolved() {
        return key.kind == Key.Kind.RANGE && isGone() && head.names().equals(NameSketch.EMPTY);
    }

    /** How many hosts it stands for, alive or failed. */
    long hosts() {
        return hasNoHosts() ? 0 : head.hosts();
    }

    /** How many hosts this row counts as failed, if it is a tombstone. */
    long failedHosts() {
        return version.status == Status.FAILED ? head.hosts() : 0;
    }

    boolean supersedes(Row other) {
        int order = Version.ORDER.compare(version, other.version);
        return order != 0 ? order > 0 : fingerprint > other.fingerprint;
    }

    /** Enough of the fingerprint to notice a corrupt copy. */
    int check() {
        return (int) (fingerprint & 0x3FFF);
    }

    /** What a holder of the given counter, or any later one, lacks. */
    Delta since(long base) {
        Map<Integer, CellUpdate> changed = new TreeMap<>();
        for (int i = 0; i < cells.size(); i++) {
            CellUpdate update = history.cells.get(i).since(base, cells.at(i));
            if (update != null) {
                changed.put(i, update);
            }
        }
        Delta.Shape shape = history.shapeChangedAt > base
                ? new Delta.Shape(
                        head,
                        IntStream.range(0, cells.size()).mapToObj(cells::idAt).toList())
                : null;
        Delta.Counts counts = history.countsChangedAt > base
                ? new Delta.Counts(
                        head.members(),
                        head.failed(),
                        head.width(),
                        history.namesChangedAt > base ? head.names() : null)
                : null;
        return new Delta(lineage, base, version.counter, stamp, check(), counts, shape, changed);
    }

    /** The later version that a delta describes; null if it does not fit this one. */
    @Nullable
    Row apply(Delta delta) {
        Cells newCells = delta.base() <= version.counter ? delta.applyTo(cells, version.counter) : null;
        if (newCells == null) {
            return null;
        }
        Delta.Counts counts = delta.counts();
        History after = historyAfter(
                delta.counter(),
                counts != null,
                counts != null && counts.names() != null,
                delta.shape() != null,
                newCells,
                (before, old, index) -> {
                    CellUpdate update = delta.cells().get(index);
                    return update == null
                            ? before
                            : before.afterUpdate(update, newCells.at(index), version.counter, delta.counter());
                });
        Row row = successor(delta.counter(), delta.stamp(), delta.applyTo(head), newCells, after);
        return row.check() == delta.check() ? row : null;
    }

    void write(ByteWriter out) {
        key.write(out);
        out.varint(version.term)
                .fixed64(version.issuer)
                .varint(version.status.number)
                .varint(version.counter)
                .varint(stamp);
        head.write(out);
        cells.write(out);
        // The length of the fields that a later release adds.
        out.varint(0);
    }

    static Row read(ByteReader in) {
        Key key = Key.read(in);
        Version version = new Version(SerialNumbers.read(in), in.fixed64(), Status.CODES.read(in), number(in));
        if (key.kind == Key.Kind.LOST && version.status == Status.ALIVE) {
            throw new MalformedException("a row of lost hosts cannot be alive");
        }
        Row row = new Row(key, version, number(in), Head.read(in), Cells.read(in));
        in.bytes();
        return row;
    }

    /** Bounded, so that there is always a higher one to step to. */
    static long number(ByteReader in) {
        long value = in.varint();
        if (value < 0 || value > MAX_NUMBER) {
            throw new MalformedException("a version is out of range");
        }
        return value;
    }

    @Override
    public String toString() {
        return key + " " + version + " of " + head.members();
    }
}
