package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.sql.State;
import dev.orrery.sql.plan.EncodedState;
import dev.orrery.sql.plan.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One standing query's encoded state over some hosts, with the names of those that it should cover and does not. */
public final class Cell implements Folded.Part, CellUpdate {
    /** A state up to this size always travels, so {@code FROM children} can read it even if the whole is an error. */
    private static final int SMALL_BYTES = 64 << 10;

    private final long hosts;
    private final List<String> missing;
    private final EncodedState state;
    private final long hash;

    public Cell(long hosts, List<String> missing, byte[] state) {
        this(hosts, missing, new EncodedState(state));
    }

    Cell(long hosts, List<String> missing, EncodedState state) {
        this.hosts = hosts;
        this.missing = List.copyOf(missing);
        this.state = state;
        long sum = Hashes.of(hosts, Hashes.of(state.bytes()));
        for (String name : missing) {
            sum = Hashes.of(sum, Hashes.of(name));
        }
        this.hash = sum;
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
        return query.decode(bytes());
    }

    @Override
    public byte[] encodedState(Query query) {
        return bytes();
    }

    byte[] bytes() {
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
        return query.standIn(state, others.stream().map(Cell::encoded).toList(), wasWithheld)
                .map(failed -> new Cell(hosts, missing, failed))
                .orElse(null);
    }

    @Override
    public Cell applyTo(@Nullable Cell held, long heldVersion) {
        return this;
    }

    @Override
    public void write(ByteWriter out) {
        out.varint(hosts).list(missing, (name, to) -> to.text(name)).bytes(bytes());
    }

    public static Cell read(ByteReader in) {
        return new Cell(in.varint(), in.list(ByteReader::text), in.bytes());
    }
}
