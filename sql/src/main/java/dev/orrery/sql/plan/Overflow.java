package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.sql.Limits;
import dev.orrery.sql.State;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a standing query that is past its limits from costing anything, and lets it recover.
 *
 * <p>States that each fit the limits may merge into one that does not, and then nobody needs their rows. So each is
 * <i>withheld</i>: a failed state goes in its place, followed by a {@link KeySketch} of its keys. A merge that fails
 * has the union of its parts' sketches. That union is the same whichever parts are withheld, so withholding one cannot
 * change the decision about another, and when the data shrinks the sketches say so.
 *
 * <p>A failed state with no sketch is one that a single host made, and fails every merge by itself.
 */
final class Overflow {
    /** A multiple of the limits, ten standard errors above them. */
    private static final double WITHHOLD_ABOVE = 1.25;

    /** Five standard errors, so that an answer that fits its limits is not kept an error. */
    private static final double RESUME_BELOW = 1.125;

    private final States states;
    private final RowFormat format;
    private final Limits limits;

    private Overflow(States states, RowFormat format) {
        this.states = states;
        this.format = format;
        this.limits = states.limits();
    }

    /** Null if keys say nothing of the merged size, as when a LIMIT drops most of them, or a sketch would not fit. */
    static @Nullable Overflow of(States states, RowFormat format) {
        Limits limits = states.limits();
        return format.limit() > limits.maxRows() && limits.maxStateBytes() >= 2 * KeySketch.SIZE_BYTES
                ? new Overflow(states, format)
                : null;
    }

    /** What to send in place of a state; null if it is needed itself. */
    @Nullable
    EncodedState standIn(EncodedState state, List<EncodedState> others, boolean wasWithheld) {
        List<EncodedState> all = new ArrayList<>(others);
        all.add(state);
        double threshold = wasWithheld ? RESUME_BELOW : WITHHOLD_ABOVE;
        if (!mayPass(all, threshold)) {
            return null;
        }
        KeySketch union = union(all);
        if (union != null && Math.max(union.rowShare(limits), union.byteShare(limits)) <= threshold) {
            return null;
        }
        // A merge reports the first limit of its parts, so the last one leaves another host's failure to be seen.
        boolean tooManyRows = union != null && union.rowShare(limits) > 1;
        return failed(States.failed(tooManyRows ? States.Limit.ROWS : States.Limit.BYTES), List.of(state));
    }

    /** False if the parts are too small to pass the threshold even with no key in common. */
    private boolean mayPass(List<EncodedState> parts, double threshold) {
        long rows = 0;
        long bytes = 0;
        for (EncodedState part : parts) {
            if (States.isFailed(part.bytes())) {
                return true;
            }
            ByteReader in = new ByteReader(part.bytes());
            states.readWarningData(in);
            rows += format.readCount(in);
            bytes += part.bytes().length;
        }
        return rows > threshold * limits.maxRows() || bytes > threshold * limits.maxStateBytes();
    }

    /** A failed state, encoded with the sketch of the parts that it stands for. */
    EncodedState failed(State failure, List<EncodedState> parts) {
        ByteWriter out = new ByteWriter().raw(states.encode(failure));
        KeySketch union = union(parts);
        if (union != null) {
            union.write(out);
        }
        return new EncodedState(out.toByteArray());
    }

    private @Nullable KeySketch union(List<EncodedState> parts) {
        KeySketch union = new KeySketch();
        for (EncodedState part : parts) {
            KeySketch sketch = sketch(part);
            if (sketch == null) {
                return null;
            }
            union.add(sketch);
        }
        return union;
    }

    private @Nullable KeySketch sketch(EncodedState state) {
        if (state.sketch == null) {
            state.sketch = state.parts.isEmpty() ? read(state.bytes()) : union(state.parts);
        }
        return state.sketch;
    }

    private @Nullable KeySketch read(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        if (States.isFailed(bytes)) {
            States.readFailed(in);
            return in.remaining() == 0 ? null : KeySketch.read(in);
        }
        states.readWarningData(in);
        KeySketch sketch = new KeySketch();
        for (int left = format.readCount(in); left > 0; left--) {
            int start = in.position();
            Value[] key = format.readKey(in);
            sketch.add(key, in.position() - start);
            format.skipRest(in);
        }
        return sketch;
    }
}
