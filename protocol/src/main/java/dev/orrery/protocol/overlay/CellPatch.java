package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.EncodedState;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A cell, as the changes that its state went through. A receiver applies those that are later than the version that it
 * holds, so one patch serves receivers that are behind by different amounts.
 *
 * @param steps the oldest first
 * @param stateBytes the size of the resulting state, for a receiver that has dropped the cell
 * @param hash of the resulting cell
 */
public record CellPatch(
        long hosts, List<String> missing, List<String> reasons, List<Step> steps, long stateBytes, long hash)
        implements CellUpdate {
    public static final int MAX_STEPS = 256;

    /** About what a patch takes beyond its edits. */
    private static final int OVERHEAD_BYTES = 16;

    /** The change of state that made a version from the one before. */
    public record Step(long version, BytePatch patch) {
        /** Null if the new state is hardly larger than its patch would be. */
        public static @Nullable Step between(Cell before, Cell after, long version) {
            int maxBytes = maxBytes(after);
            BytePatch patch = maxBytes < 0 ? null : BytePatch.between(before.bytes(), after.bytes(), maxBytes);
            return patch == null ? null : new Step(version, patch);
        }

        /** Roughly, on the wire. */
        public int sizeBytes() {
            return patch.sizeBytes() + 3;
        }
    }

    /** The most that steps may take and still be worth sending in place of the cell. It is negative for a small cell. */
    public static int maxBytes(Cell cell) {
        return cell.bytes().length / 2 - OVERHEAD_BYTES;
    }

    public static CellPatch to(Cell result, List<Step> steps) {
        return new CellPatch(
                result.hosts(), result.missing(), result.reasons(), steps, result.stateBytes(), result.hash());
    }

    public List<Step> stepsAfter(long version) {
        return steps.stream().filter(step -> step.version > version).toList();
    }

    @Override
    public @Nullable Cell applyTo(@Nullable Cell held, long heldVersion) {
        if (held == null) {
            return null;
        }
        if (held.isDropped()) {
            return held.droppedAfter(this);
        }
        List<BytePatch> patches =
                stepsAfter(heldVersion).stream().map(Step::patch).toList();
        byte[] state = BytePatch.apply(held.bytes(), patches);
        if (state == null || state.length > Limits.STANDING.maxStateBytes()) {
            return null;
        }
        Cell cell = new Cell(hosts, missing, reasons, new EncodedState(state));
        if (cell.hash() != hash) {
            return null;
        }
        return hash == held.hash() ? held : cell;
    }

    @Override
    public long sizeBytes() {
        return OVERHEAD_BYTES + steps.stream().mapToLong(Step::sizeBytes).sum();
    }

    @Override
    public void write(ByteWriter out) {
        out.varint(hosts).list(missing, (name, to) -> to.text(name)).fixed64(hash);
        Reasons.writeIfAny(missing, reasons, out);
        out.varint(stateBytes).varint(steps.size());
        long version = 0;
        for (Step step : steps) {
            step.patch.write(out.varint(step.version - version));
            version = step.version;
        }
    }

    static CellPatch read(ByteReader in) {
        long hosts = in.varint();
        List<String> missing = in.list(ByteReader::text);
        long hash = in.fixed64();
        List<String> reasons = Reasons.readIfAny(missing, in);
        int stateBytes = in.upTo(Limits.STANDING.maxStateBytes());
        List<Step> steps = new ArrayList<>(1);
        long version = 0;
        long bytes = 0;
        for (int left = in.upTo(MAX_STEPS); left > 0; left--) {
            Step step = new Step(version + in.varint(), BytePatch.read(in));
            bytes += step.sizeBytes();
            if (step.version <= version || bytes > Limits.STANDING.maxStateBytes()) {
                throw new MalformedException("a patch is out of order, or larger than any state");
            }
            version = step.version;
            steps.add(step);
        }
        return new CellPatch(hosts, missing, reasons, steps, stateBytes, hash);
    }
}
