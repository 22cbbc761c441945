package dev.orrery.protocol.overlay;

import dev.orrery.api.Coverage;
import dev.orrery.api.Covered;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.host.NodeContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * The merged replies of some part of the fleet to one request.
 *
 * @param state the merged replies; empty if there were none
 * @param error empty, unless the replies could not be merged
 * @param reasons why some of the missing hosts could not run the request
 */
public record Reply(Coverage coverage, byte[] state, String error, List<String> reasons) implements Covered {
    private static final int MAX_STATE_BYTES = 32 << 20;
    private static final int MAX_MISSING_NAMES = 10_000;
    private static final byte[] NOTHING = {};
    public static final Reply EMPTY = of(0, 0, NOTHING);

    public Reply(Coverage coverage, byte[] state, String error) {
        this(coverage, state, error, List.of());
    }

    /** A host's own reply to a request. If it cannot run the request, it is missing and says why. */
    public static Reply own(NodeContext context, RequestHandler handler) {
        String host = context.self.name();
        try {
            return of(1, 0, handler.reply());
        } catch (OrreryException | SqlException | MalformedException e) {
            String reason = Reasons.of(host, e);
            context.log.warn("cannot run", reason);
            return lacking(host, List.of(reason));
        }
    }

    public static Reply failure(String error) {
        return new Reply(Coverage.NONE, NOTHING, error);
    }

    public static Reply of(long hosts, long failed, byte[] state) {
        return new Reply(new Coverage(hosts, List.of(), failed), state, "");
    }

    public static Reply lacking(String name) {
        return lacking(name, List.of());
    }

    public static Reply lacking(String name, List<String> reasons) {
        return new Reply(new Coverage(0, List.of(name), 0), NOTHING, "", reasons);
    }

    public Reply with(Coverage otherCoverage, byte[] otherState) {
        return new Reply(otherCoverage, otherState, error, reasons);
    }

    Reply because(List<String> moreReasons) {
        return new Reply(coverage, state, error, Reasons.merge(reasons, moreReasons));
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
        List<String> reasons = List.of();
        List<byte[]> states = new ArrayList<>();
        for (Reply reply : replies) {
            hosts += reply.hosts();
            failed += reply.failed();
            missing.addAll(reply.missing());
            reasons = Reasons.merge(reasons, reply.reasons);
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
        } catch (OrreryException noRoom) {
            error = String.valueOf(noRoom.getMessage());
        }
        if (state.length > MAX_STATE_BYTES) {
            state = NOTHING;
            error = "the replies pass the limit of " + (MAX_STATE_BYTES >> 20) + " MiB; ask about a smaller zone";
        }
        return new Reply(
                new Coverage(hosts, missing.size() > MAX_MISSING_NAMES ? List.of(whole) : missing, failed),
                state,
                error,
                reasons);
    }

    /** Merges states that are lists of records. */
    public static byte[] concatenate(List<byte[]> states) {
        ByteWriter out =
                new ByteWriter(states.stream().mapToInt(state -> state.length).sum());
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
        Reasons.write(reasons, out);
    }

    public static Reply read(ByteReader in) {
        return new Reply(
                new Coverage(in.varint(), in.list(ByteReader::text), in.varint()),
                in.bytes(),
                in.text(),
                Reasons.read(in));
    }
}
