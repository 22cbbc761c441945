package dev.orrery.base;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ExpiringMapTest {
    private long now;

    @Test
    void anEntryGoesWhenItsTimeIsUpThoughItWasRead() {
        ExpiringMap<String, String> map = new ExpiringMap<>(() -> now, 100, 10);
        map.put("a", "first");
        now = 99;
        map.put("b", "second");
        assertThat(map.get("a")).isEqualTo("first");
        now = 100;
        assertThat(map.values()).containsExactly("second");
    }

    @Test
    void theOldestGoUntilTheRestFit() {
        ExpiringMap<Integer, String> map = new ExpiringMap<>(() -> now, 100, 6, String::length);
        map.put(1, "aa");
        map.put(2, "bb");
        map.put(2, "BB");
        map.put(3, "cc");
        map.removeIf((key, value) -> key == 3);
        map.put(4, "ddd");
        assertThat(map.values()).containsExactly("BB", "ddd");
    }

    @Test
    void readingKeepsAnEntryInALeastRecentlyUsedMap() {
        ExpiringMap<String, String> map = ExpiringMap.leastRecentlyUsed(2);
        map.put("a", "a");
        map.put("b", "b");
        map.computeIfAbsent("a", key -> "again");
        map.put("c", "c");
        assertThat(map.values()).containsExactly("a", "c");
    }
}
