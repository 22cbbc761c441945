package dev.orrery.protocol.queries;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.sql.HeapSize;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** This host's attributes: their values, what standing queries have been told of them, and when they expire. */
public final class Attributes {
    static final int MAX_BYTES = 4 << 20;

    private static final int OVERHEAD_BYTES = 8;
    /** A slot, its name, and their entries here and in the stored attributes. */
    private static final int SLOT_HEAP_BYTES = 320;

    private static final Comparator<Slot> SOONEST =
            Comparator.<Slot>comparingLong(slot -> slot.expiresAt).thenComparing(slot -> slot.column);

    private static final class Slot {
        final String column;
        Value value = Value.NULL;
        Value reported = Value.NULL;

        /** Whether a tolerance has left the reported value different from the value. */
        boolean trailing;

        /** The count of writes when it last changed. */
        long written;

        long expiresAt = Time.NEVER;

        Slot(String column) {
            this.column = column;
        }
    }

    private record Write(Slot slot, Value value, boolean differsFromValue, boolean differsFromReported) {
        long growthBytes() {
            return differsFromValue ? bytes(slot.column, value) - bytes(slot.column, slot.value) : 0;
        }

        long heapGrowthBytes() {
            return differsFromValue ? heapBytes(value) - heapBytes(slot.value) : 0;
        }
    }

    final AttributeHistory history;

    private final NodeContext context;
    private final Consumer<String> onReport;
    private final Map<String, Slot> slots = new HashMap<>(4);
    private final NavigableSet<Slot> expiring = new TreeSet<>(SOONEST);

    /** Times to live that have yet to start, because a write does not say what time it is. */
    private final Map<String, Duration> renewed = new HashMap<>(2);

    private final Reservation held;
    private boolean started;
    private long bytes;
    private long writes;
    private long lastRemoval;

    /** @param onReport hears of each column whose {@link #reported} value changes */
    Attributes(NodeContext context, Consumer<String> onReport) {
        this.context = context;
        this.onReport = onReport;
        this.held = context.config.hostMemory().standing().open();
        this.history = new AttributeHistory(context);
    }

    Value value(String column) {
        Slot slot = slots.get(column);
        return slot == null ? Value.NULL : slot.value;
    }

    /** The value for standing queries, which trails the other within its tolerance. */
    Value reported(String column) {
        Slot slot = slots.get(column);
        return slot == null ? Value.NULL : slot.reported;
    }

    Set<String> columns() {
        return slots.keySet();
    }

    public Map<String, Value> toMap() {
        Map<String, Value> values = new TreeMap<>();
        slots.forEach((column, slot) -> values.put(column, slot.value));
        return Collections.unmodifiableMap(values);
    }

    /** How many times a value has changed. */
    long writes() {
        return writes;
    }

    /** Whether any of some columns may have changed since {@link #writes} gave the count. */
    boolean changedSince(long count, Predicate<String> columns) {
        return writes > count
                && (lastRemoval > count
                        || slots.values().stream().anyMatch(slot -> slot.written > count && columns.test(slot.column)));
    }

    /** Throws if the changes would take the attributes past their limit. */
    public void check(AttributeChanges changes) {
        requireRoom(plan(changes));
    }

    /** Throws if these, as a host's only attributes, would be past the limit. */
    public static void checkInitial(Map<String, Value> values) {
        requireRoom(values.entrySet().stream()
                .mapToLong(each -> bytes(each.getKey(), each.getValue()))
                .sum());
    }

    /** If one of the changes is past the tolerance all are reported, so that no answer shows some without the others. */
    public void set(AttributeChanges changes, Staleness staleness) {
        List<Write> planned = plan(changes);
        requireRoom(planned);
        boolean report = false;
        for (Write write : planned) {
            report |= write.differsFromReported && !staleness.tolerates(write.slot.reported, write.value);
        }
        for (Write write : planned) {
            apply(write, staleness.ttl(), report);
        }
    }

    /** Starts the times to live of recent writes, removes what has expired, and returns when more will. */
    long expire() {
        started = true;
        if (!renewed.isEmpty()) {
            renewed.forEach((column, ttl) -> {
                Slot slot = Objects.requireNonNull(slots.get(column));
                slot.expiresAt = context.now() + ttl.toMillis();
                expiring.add(slot);
            });
            renewed.clear();
        }
        while (!expiring.isEmpty() && expiring.first().expiresAt <= context.now()) {
            apply(plan(expiring.first().column, Value.NULL), null, true);
        }
        return expiring.isEmpty() ? Time.NEVER : expiring.first().expiresAt;
    }

    private List<Write> plan(AttributeChanges changes) {
        List<Write> planned = new ArrayList<>(changes.values().size());
        changes.values().forEach((column, value) -> planned.add(plan(column, value)));
        return planned;
    }

    /** The one place that decides whether a write changes anything. */
    private Write plan(String column, Value value) {
        Slot slot = slots.get(column);
        if (slot == null) {
            slot = new Slot(column);
        }
        boolean differs = !slot.value.equals(value);
        return new Write(slot, value, differs, slot.trailing ? !slot.reported.equals(value) : differs);
    }

    private void apply(Write write, @Nullable Duration ttl, boolean report) {
        Slot slot = write.slot;
        Value value = write.value;
        if (slot.expiresAt != Time.NEVER) {
            expiring.remove(slot);
            slot.expiresAt = Time.NEVER;
        }
        if (ttl == null || value.isNull()) {
            renewed.remove(slot.column);
        } else {
            renewed.put(slot.column, ttl);
        }
        if (write.differsFromValue) {
            slots.putIfAbsent(slot.column, slot);
            history.replaced(slot.column, slot.value);
            bytes += write.growthBytes();
            long heapGrowth = write.heapGrowthBytes();
            if (heapGrowth != 0) {
                held.resize(held.bytes() + heapGrowth);
            }
            slot.value = value;
            slot.written = ++writes;
        }
        slot.trailing = write.differsFromReported && !report;
        if (write.differsFromReported && report) {
            slot.reported = value;
            onReport.accept(slot.column);
        }
        if (value.isNull()) {
            slots.remove(slot.column);
            lastRemoval = Math.max(lastRemoval, slot.written);
        }
    }

    private void requireRoom(List<Write> planned) {
        long after = bytes;
        long heapGrowth = 0;
        for (Write write : planned) {
            after += write.growthBytes();
            heapGrowth += write.heapGrowthBytes();
        }
        requireRoom(after);
        // The attributes that a host starts with are in memory already.
        if (started && heapGrowth > 0) {
            context.config.hostMemory().grow("these attributes", held, heapGrowth);
            held.shrink(heapGrowth);
        }
    }

    private static void requireRoom(long bytes) {
        if (bytes > MAX_BYTES) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT,
                    "this host's attributes would take " + bytes + " bytes, past the limit of " + (MAX_BYTES >> 20)
                            + " MiB; unset some");
        }
    }

    private static long bytes(String column, Value value) {
        return value.isNull() ? 0L : (long) OVERHEAD_BYTES + column.length() + value.sizeBytes();
    }

    private static long heapBytes(Value value) {
        return value.isNull() ? 0 : SLOT_HEAP_BYTES + HeapSize.of(value);
    }
}
