package dev.orrery.protocol.fold;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * What part of the fleet replied to a question.
 *
 * @param state the merged replies; empty if there were none
 * @param error empty, unless the replies could not be merged
 */
public record Tally(long hosts, long failed, List<String> missing, byte[] state, String error) {
    private static final int MAX_STATE_BYTES = 32 << 20;
    private static final int MAX_MISSING_NAMES = 10_000;
    private static final byte[] NOTHING = {};
    public static final Tally EMPTY = of(0, 0, NOTHING);

    public static Tally of(long hosts, long failed, byte[] state) {
        return new Tally(hosts, failed, List.of(), state, "");
    }

    public static Tally lacking(String name) {
        return new Tally(0, 0, List.of(name), NOTHING, "");
    }

    /** Whether the place asked about has no hosts at all, live or failed. */
    public boolean isVacant() {
        return hosts == 0 && failed == 0 && missing.isEmpty() && error.isEmpty();
    }

    /** Merges tallies of disjoint hosts, in order. {@code whole} stands for them all if too many are missing. */
    public static Tally merge(List<Tally> tallies, Function<List<byte[]>, byte[]> mergeStates, String whole) {
        long hosts = 0;
        long failed = 0;
        String error = "";
        List<String> missing = new ArrayList<>();
        List<byte[]> states = new ArrayList<>();
        for (Tally tally : tallies) {
            hosts += tally.hosts;
            failed += tally.failed;
            missing.addAll(tally.missing);
            error = error.isEmpty() ? tally.error : error;
            if (tally.state.length > 0) {
                states.add(tally.state);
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
        return new Tally(hosts, failed, missing.size() > MAX_MISSING_NAMES ? List.of(whole) : missing, state, error);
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
        out.varint(hosts)
                .varint(failed)
                .list(missing, (name, to) -> to.text(name))
                .bytes(state)
                .text(error);
    }

    public static Tally read(ByteReader in) {
        return new Tally(in.varint(), in.varint(), in.list(ByteReader::text), in.bytes(), in.text());
    }
}
