package dev.orrery.protocol.support;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A map that forgets each entry after a fixed time, and the oldest when it is full. */
public final class Recent<K, V> {
    private record Entry<V>(V value, long addedAt) {}

    private final Time time;
    private final long lifeMillis;
    private final int capacity;
    private final Map<K, Entry<V>> entries = new LinkedHashMap<>(2);

    public Recent(Time time, long lifeMillis, int capacity) {
        this.time = time;
        this.lifeMillis = lifeMillis;
        this.capacity = capacity;
    }

    public @Nullable V get(K key) {
        expire();
        Entry<V> entry = entries.get(key);
        return entry == null ? null : entry.value;
    }

    public void put(K key, V value) {
        entries.remove(key);
        entries.put(key, new Entry<>(value, time.now()));
        expire();
    }

    public void remove(K key) {
        entries.remove(key);
    }

    public int size() {
        expire();
        return entries.size();
    }

    private void expire() {
        Iterator<Entry<V>> oldest = entries.values().iterator();
        while (oldest.hasNext()) {
            if (time.since(oldest.next().addedAt) < lifeMillis && entries.size() <= capacity) {
                return;
            }
            oldest.remove();
        }
    }
}
