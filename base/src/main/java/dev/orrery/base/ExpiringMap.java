package dev.orrery.base;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The bounded cache. It forgets each entry a fixed time after it was put, and its oldest entries when it is full. It is not
 * thread-safe.
 */
public final class ExpiringMap<K, V> {
    private record Entry<V>(V value, long weight, long addedAt) {}

    private final LongSupplier clockMillis;
    private final long lifeMillis;
    private final long capacity;
    private final ToLongFunction<V> weigher;
    private final Map<K, Entry<V>> entries;
    private long weight;
    private MemoryBudget.@Nullable Reservation memory;

    /** @param capacity how many entries it holds */
    public ExpiringMap(LongSupplier clockMillis, long lifeMillis, int capacity) {
        this(clockMillis, lifeMillis, capacity, value -> 1);
    }

    /** @param capacity what its entries may weigh together */
    public ExpiringMap(LongSupplier clockMillis, long lifeMillis, long capacity, ToLongFunction<V> weigher) {
        this(clockMillis, lifeMillis, capacity, weigher, false);
    }

    private ExpiringMap(
            LongSupplier clockMillis, long lifeMillis, long capacity, ToLongFunction<V> weigher, boolean byUse) {
        this.clockMillis = clockMillis;
        this.lifeMillis = lifeMillis;
        this.capacity = capacity;
        this.weigher = weigher;
        this.entries = new LinkedHashMap<>(2, 0.75f, byUse);
    }

    /** One that ignores time, and when it is full forgets the entry that was used longest ago. */
    public static <K, V> ExpiringMap<K, V> leastRecentlyUsed(int capacity) {
        return new ExpiringMap<>(() -> 0, Time.NEVER, capacity, value -> 1, true);
    }

    /** One that holds as many bytes as a budget has room for. It may forget even the entry that is being put. */
    public static <K, V> ExpiringMap<K, V> within(
            MemoryBudget budget, LongSupplier clockMillis, long lifeMillis, ToLongFunction<V> bytes) {
        ExpiringMap<K, V> map = new ExpiringMap<>(clockMillis, lifeMillis, Long.MAX_VALUE, bytes);
        map.memory = budget.open();
        return map;
    }

    public @Nullable V get(K key) {
        expire();
        Entry<V> entry = entries.get(key);
        return entry == null ? null : entry.value;
    }

    public V computeIfAbsent(K key, Function<K, V> make) {
        V value = get(key);
        if (value == null) {
            value = make.apply(key);
            put(key, value);
        }
        return value;
    }

    public void put(K key, V value) {
        remove(key);
        Entry<V> entry = new Entry<>(value, weigher.applyAsLong(value), clockMillis.getAsLong());
        entries.put(key, entry);
        weight += entry.weight;
        if (memory != null
                && 2 * entry.weight > memory.bytes() + memory.budget().freeBytes()) {
            // It would displace all the others, and still not fit.
            remove(key);
        }
        expire();
    }

    public void remove(K key) {
        Entry<V> entry = entries.remove(key);
        weight -= entry == null ? 0 : entry.weight;
        fits();
    }

    public void removeIf(BiPredicate<K, V> unwanted) {
        entries.entrySet().removeIf(entry -> {
            boolean drop = unwanted.test(entry.getKey(), entry.getValue().value);
            weight -= drop ? entry.getValue().weight : 0;
            return drop;
        });
        fits();
    }

    /** A copy, the oldest first. */
    public List<V> values() {
        expire();
        return entries.values().stream().map(Entry::value).toList();
    }

    public int size() {
        expire();
        return entries.size();
    }

    /** Frees what has expired. Reading and writing do this too. */
    public void expire() {
        long now = clockMillis.getAsLong();
        for (Iterator<Entry<V>> oldest = entries.values().iterator(); oldest.hasNext(); ) {
            Entry<V> entry = oldest.next();
            if (now - entry.addedAt < lifeMillis && fits()) {
                return;
            }
            oldest.remove();
            weight -= entry.weight;
        }
        fits();
    }

    /** Also brings the reservation, if there is one, to the entries' size. */
    private boolean fits() {
        return memory == null ? weight <= capacity : memory.tryResize(weight);
    }
}
