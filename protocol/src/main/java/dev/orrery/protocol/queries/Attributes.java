package dev.orrery.protocol.queries;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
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
    private static final Comparator<Slot> SOONEST =
            Comparator.<Slot>comparingLong(slot -> slot.expiresAt).thenComparing(slot -> slot.column);

    private static final class Slot {
        final String column;
        Value value = Value.NULL;
        Value reported = Value.NULL;

        /** The count of writes when it last changed. */
        long written;

        long expiresAt = Time.NEVER;

        Slot(String column) {
            this.column = column;
        }
    }

    final AttributeHistory history;

    private final NodeContext context;
    private final Consumer<String> onReport;
    private final Map<String, Slot> slots = new HashMap<>(4);
    private final NavigableSet<Slot> expiring = new TreeSet<>(SOONEST);

    /** Times to live that have yet to start, because a write does not say what time it is. */
    private final Map<String, Duration> renewed = new HashMap<>(2);

    private long bytes;
    private long writes;
    private long lastRemoval;

    /** @param onReport hears of each column whose {@link #reported} value changes */
    Attributes(NodeContext context, Consumer<String> onReport) {
        this.context = context;
        this.onReport = onReport;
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

    /** The changes under their lower-case names, if they are allowed. */
    public Map<String, Value> check(Map<String, Value> changes) {
        Map<String, Value> checked = new HashMap<>(changes.size() * 2);
        long after = bytes;
        for (Map.Entry<String, Value> change : changes.entrySet()) {
            String column = Names.attribute(change.getKey());
            if (checked.put(column, change.getValue()) != null) {
                throw new OrreryException(
                        OrreryException.Kind.BAD_INPUT,
                        "the attribute " + column + " is given twice; names ignore case");
            }
            after += bytes(column, change.getValue()) - bytes(column, value(column));
        }
        requireRoom(after);
        return checked;
    }

    /** Throws if these, as a host's only attributes, would be past the limit. */
    public static void checkInitial(Map<String, Value> values) {
        requireRoom(values.entrySet().stream()
                .mapToLong(each -> bytes(each.getKey(), each.getValue()))
                .sum());
    }

    /** If one of the changes is past the tolerance all are reported, so that no answer shows some without the others. */
    public void set(Map<String, Value> changes, Staleness staleness) {
        Map<String, Value> checked = check(changes);
        boolean report = false;
        for (Map.Entry<String, Value> change : checked.entrySet()) {
            report = report || !staleness.tolerates(reported(change.getKey()), change.getValue());
        }
        for (Map.Entry<String, Value> change : checked.entrySet()) {
            write(change.getKey(), change.getValue(), staleness.ttl(), report);
        }
    }

    /** Starts the times to live of recent writes, removes what has expired, and returns when more will. */
    long expire() {
        if (!renewed.isEmpty()) {
            renewed.forEach((column, ttl) -> {
                Slot slot = Objects.requireNonNull(slots.get(column));
                slot.expiresAt = context.now() + ttl.toMillis();
                expiring.add(slot);
            });
            renewed.clear();
        }
        while (!expiring.isEmpty() && expiring.first().expiresAt <= context.now()) {
            write(expiring.first().column, Value.NULL, null, true);
        }
        return expiring.isEmpty() ? Time.NEVER : expiring.first().expiresAt;
    }

    private void write(String column, Value value, @Nullable Duration ttl, boolean report) {
        Slot slot = slots.computeIfAbsent(column, Slot::new);
        if (slot.expiresAt != Time.NEVER) {
            expiring.remove(slot);
            slot.expiresAt = Time.NEVER;
        }
        if (ttl == null || value.isNull()) {
            renewed.remove(column);
        } else {
            renewed.put(column, ttl);
        }
        if (!slot.value.equals(value)) {
            history.replaced(column, slot.value);
            bytes += bytes(column, value) - bytes(column, slot.value);
            slot.value = value;
            slot.written = ++writes;
        }
        if (report && !slot.reported.equals(value)) {
            slot.reported = value;
            onReport.accept(column);
        }
        if (value.isNull()) {
            slots.remove(column);
            lastRemoval = Math.max(lastRemoval, slot.written);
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
}
