package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.sql.State;
import dev.orrery.sql.plan.Query;
import java.util.List;

/** One standing query's encoded state over some hosts, with the names of those that it should cover and does not. */
public final class Cell implements Folded.Part {
    private final long hosts;
    private final List<String> missing;
    private final byte[] state;
    private final long hash;

    public Cell(long hosts, List<String> missing, byte[] state) {
        this.hosts = hosts;
        this.missing = List.copyOf(missing);
        this.state = state;
        long sum = Hashes.of(hosts, Hashes.of(state));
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
        return state.length;
    }

    @Override
    public State state(Query query) {
        return query.decode(state);
    }

    @Override
    public byte[] encodedState(Query query) {
        return state;
    }

    public void write(ByteWriter out) {
        out.varint(hosts).list(missing, (name, to) -> to.text(name)).bytes(state);
    }

    public static Cell read(ByteReader in) {
        return new Cell(in.varint(), in.list(ByteReader::text), in.bytes());
    }
}
