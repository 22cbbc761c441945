package dev.orrery.protocol.overlay;

import dev.orrery.api.Coverage;
import dev.orrery.api.Covered;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * The merged replies of some part of the fleet to one request.
 *
 * @param state the merged replies; empty if there were none
 * @param error empty, unless the replies could not be merged
 */
public record Reply(Coverage coverage, byte[] state, String error) implements Covered {
    private static final int MAX_STATE_BYTES = 32 << 20;
    private static final int MAX_MISSING_NAMES = 10_000;
    private static final byte[] NOTHING = {};
    public static final Reply EMPTY = of(0, 0, NOTHING);

    public static Reply of(long hosts, long failed, byte[] state) {
        return new Reply(new Coverage(hosts, List.of(), failed), state, "");
    }

    public static Reply lacking(String name) {
        return new Reply(new Coverage(0, List.of(name), 0), NOTHING, "");
    }

    /** Whether the place asked about has no hosts at all, live or failed. */
    public boolean isVacant() {
        return coverage.equals(Coverage.NONE) && error.isEmpty();
    }

    /** Merges replies of disjoint hosts, in order. {@code whole} stands for them all if too many are missing. */
    public static Reply merge(List<Reply> replies, Function<List<byte[]>, byte[]> mergeStates, String whole) {
        long hosts = 0;
        long failed = 0;
        String error = "";
        List<String> missing = new ArrayList<>();
        List<byte[]> states = new ArrayList<>();
        for (Reply reply : replies) {
            hosts += reply.hosts();
            failed += reply.failed();
            missing.addAll(reply.missing());
            error = error.isEmpty() ? reply.error : error;
            if (reply.state.length > 0) {
                states.add(reply.state);
            }
        }
        byte[] state = NOTHING;
        try {
            if (error.isEmpty() && !states.isEmpty()) {
                state = states.size() == 1 ? states.get(0) : mergeStates.apply(states);
            }
        } catch (MalformedException e) {
            error = "a host in " + whole + " sent a reply that cannot be read: " + e.getMessage();
        }
        if (state.length > MAX_STATE_BYTES) {
            state = NOTHING;
            error = "the replies pass the limit of " + (MAX_STATE_BYTES >> 20) + " MiB; ask about a smaller zone";
        }
        return new Reply(
                new Coverage(hosts, missing.size() > MAX_MISSING_NAMES ? List.of(whole) : missing, failed),
                state,
                error);
    }

    /** Merges states that are lists of records. */
    public static byte[] concatenate(List<byte[]> states) {
        ByteWriter out = new ByteWriter();
        states.forEach(out::raw);
        return out.toByteArray();
    }

    /** Reads a state that {@link #concatenate} made. */
    public <T> List<T> records(Function<ByteReader, T> readRecord) {
        List<T> records = new ArrayList<>();
        for (ByteReader in = new ByteReader(state); in.remaining() > 0; ) {
            records.add(readRecord.apply(in));
        }
        return records;
    }

    public void write(ByteWriter out) {
        out.varint(hosts())
                .list(missing(), (name, to) -> to.text(name))
                .varint(failed())
                .bytes(state)
                .text(error);
    }

    public static Reply read(ByteReader in) {
        return new Reply(new Coverage(in.varint(), in.list(ByteReader::text), in.varint()), in.bytes(), in.text());
    }
}
