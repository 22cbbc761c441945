package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.sql.State;
import dev.orrery.sql.plan.EncodedState;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One standing query's encoded state over some hosts, with the names of those that it should cover and does not.
 *
 * <p>Two kinds have no state. A {@linkplain #refusal refusal} only says why hosts are missing. A {@linkplain #dropped
 * dropped} cell stands for one that some host had no room to hold. It has that cell's hash, so that peers see no
 * difference and do not keep sending it.
 */
public final class Cell implements Folded.Part, CellUpdate {
    /** A state up to this size always travels, so {@code FROM children} can read it even if the whole is an error. */
    private static final int SMALL_BYTES = 64 << 10;

    /** Every host holds them for every row and query, so there are fewer than in a reply. */
    private static final int MAX_REASONS = 2;

    private static final EncodedState NO_STATE = new EncodedState(new byte[0]);

    /** @param bytes the size of the state */
    private record Dropped(long bytes, String reason) {}

    private final long hosts;
    private final List<String> missing;
    private final List<String> reasons;
    private final EncodedState state;
    private final long hash;
    private final @Nullable Dropped dropped;

    public Cell(long hosts, List<String> missing, byte[] state) {
        this(hosts, missing, List.of(), new EncodedState(state));
    }

    Cell(long hosts, List<String> missing, List<String> reasons, EncodedState state) {
        this.hosts = hosts;
        this.missing = List.copyOf(missing);
        this.reasons =
                missing.isEmpty() ? List.of() : List.copyOf(reasons.subList(0, Math.min(reasons.size(), MAX_REASONS)));
        this.state = state;
        this.dropped = null;
        this.hash = withTexts(withTexts(Hashes.of(hosts, Hashes.of(state.bytes())), missing), this.reasons);
    }

    private Cell(long hosts, List<String> missing, List<String> reasons, long hash, Dropped dropped) {
        this.hosts = hosts;
        this.missing = missing;
        this.reasons = reasons;
        this.state = NO_STATE;
        this.hash = hash;
        this.dropped = dropped;
    }

    /** For hosts that are missing because one of them cannot run the query. */
    public static Cell refusal(List<String> missing, List<String> reasons) {
        return new Cell(0, missing, reasons, NO_STATE);
    }

    public boolean isRefusal() {
        return hosts == 0 && dropped == null && bytes().length == 0;
    }

    /** This cell without its state. It must not be merged, except through {@link #orRefusal}. */
    Cell dropped(String reason) {
        return dropped != null ? this : new Cell(hosts, missing, reasons, hash, new Dropped(sizeBytes(), reason));
    }

    /** What a patch makes of a dropped cell. */
    Cell droppedAfter(CellPatch patch) {
        Dropped after = new Dropped(patch.stateBytes(), Objects.requireNonNull(dropped).reason);
        return new Cell(patch.hosts(), patch.missing(), patch.reasons(), patch.hash(), after);
    }

    public boolean isDropped() {
        return dropped != null;
    }

    /** This cell or, if it was dropped, a refusal that has the given name for its hosts. */
    public Cell orRefusal(Supplier<String> name) {
        return dropped == null ? this : refusal(List.of(name.get()), List.of(dropped.reason));
    }

    /** The size of the state, even if it was dropped. */
    long stateBytes() {
        return dropped == null ? sizeBytes() : dropped.bytes;
    }

    @Override
    public List<String> reasons() {
        return reasons;
    }

    @Override
    public long hosts() {
        return hosts;
    }

    @Override
    public List<String> missing() {
        return missing;
    }

    @Override
    public long hash() {
        return hash;
    }

    @Override
    public long sizeBytes() {
        return bytes().length;
    }

    @Override
    public State state(Query query) {
        return isRefusal() ? query.merge(List.of()) : query.decode(bytes());
    }

    @Override
    public byte[] encodedState(Query query) {
        return bytes();
    }

    /** They must not be changed. */
    public byte[] bytes() {
        return state.bytes();
    }

    EncodedState encoded() {
        return state;
    }

    /** Whether it may be withheld. */
    public boolean isLarge() {
        return sizeBytes() > SMALL_BYTES;
    }

    /** What to send in its place, if it is large and merging it with the others can only give an error. */
    public @Nullable Cell standIn(Query query, List<Cell> others, boolean wasWithheld) {
        if (!isLarge()) {
            return null;
        }
        List<EncodedState> states = others.stream()
                .filter(other -> !other.isRefusal())
                .map(Cell::encoded)
                .toList();
        return query.standIn(state, states, wasWithheld)
                .map(failed -> new Cell(hosts, missing, reasons, failed))
                .orElse(null);
    }

    @Override
    public Cell applyTo(@Nullable Cell held, long heldVersion) {
        return this;
    }

    @Override
    public void write(ByteWriter out) {
        out.varint(hosts).list(missing, (name, to) -> to.text(name));
        Reasons.writeIfAny(missing, reasons, out);
        out.bytes(bytes());
        if (bytes().length == 0) {
            out.bool(dropped != null);
        }
        if (dropped != null) {
            out.fixed64(hash).varint(dropped.bytes).text(dropped.reason);
        }
    }

    public static Cell read(ByteReader in) {
        long hosts = in.varint();
        List<String> missing = in.list(ByteReader::text);
        List<String> reasons = Reasons.readIfAny(missing, in);
        byte[] state = in.bytes();
        return state.length == 0 && in.bool()
                ? new Cell(
                        hosts,
                        missing,
                        reasons,
                        in.fixed64(),
                        new Dropped(in.upTo(Integer.MAX_VALUE), Reasons.shortened(in.text())))
                : new Cell(hosts, missing, reasons, new EncodedState(state));
    }

    private static long withTexts(long hash, List<String> texts) {
        long sum = hash;
        for (String text : texts) {
            sum = Hashes.of(sum, Hashes.of(text));
        }
        return sum;
    }
}
