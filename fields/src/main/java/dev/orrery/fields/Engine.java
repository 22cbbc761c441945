package dev.orrery.fields;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A program made ready to run on any number of devices. Safe to share between threads. */
public final class Engine<R> {
    private final Program<R> program;
    private final double periodSeconds;
    private final SlotLayout layout = new SlotLayout();

    /** @param period the usual time between a device's rounds */
    public Engine(Program<R> program, Duration period) {
        if (period.isNegative() || period.isZero()) {
            throw new IllegalArgumentException("the period must be above zero, but is " + period);
        }
        this.program = program;
        this.periodSeconds = Timing.seconds(period);
    }

    /** A device that has not yet run a round. */
    public Device<R> device(NodeId id) {
        return new Device<>(this, id);
    }

    /** The bytes that carry what neighbours see of an export. */
    public byte[] encode(Export export, Encoding encoding) {
        List<Integer> sent =
                layout.filledSlots(export).stream().filter(layout::isSent).toList();
        return new ByteWriter()
                .list(
                        sent,
                        (slot, out) -> encoding.write(requireNonNull(export.at(slot)), out.fixed32(layout.tagAt(slot))))
                .toByteArray();
    }

    /**
     * Reads what an engine with the same program and encoding made, in this process or another.
     *
     * @throws RuntimeException if the bytes are anything else
     */
    public Export decode(NodeId sender, byte[] bytes, Encoding encoding) {
        ByteReader in = new ByteReader(bytes);
        List<Map.Entry<Integer, Object>> entries = in.list(entry -> Map.entry(entry.fixed32(), encoding.read(entry)));
        in.end();
        int[] slots = entries.stream()
                .mapToInt(entry -> layout.slotOf(entry.getKey()))
                .toArray();
        Object[] values = new Object[layout.size()];
        for (int i = 0; i < slots.length; i++) {
            if (slots[i] < 0) {
                throw new MalformedException("neighbours have used more than " + SlotLayout.MAX_SITES + " names");
            }
            values[slots[i]] = entries.get(i).getValue();
        }
        return new Export(sender, values);
    }

    /** Whether neighbours would see a difference between two exports of a device, and so should be told at once. */
    public boolean isNews(Export before, Export after) {
        return after.differs(before, layout::isSent);
    }

    Program<R> program() {
        return program;
    }

    double periodSeconds() {
        return periodSeconds;
    }

    SlotLayout layout() {
        return layout;
    }
}
