package dev.orrery.agent.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoredAttributesTest {
    private static final Instant NOON = Instant.parse("2030-01-01T12:00:00Z");
    private static final Map<String, Value> LOAD = Map.of("load", Value.of(1));

    @TempDir
    Path directory;

    private Map<String, Value> initial = Map.of();

    @Test
    void aTimeToLiveRunsOnWhileTheAgentIsDown() {
        storeForAMinute();
        assertThat(restoredAt(10)).isEqualTo(Map.of("load", "1 for PT50S"));
        assertThat(restoredAt(45)).isEqualTo(Map.of("load", "1 for PT15S"));
        assertThat(restoredAt(60)).isEmpty();
        assertThat(restoredAt(50)).isEmpty();
    }

    @Test
    void aClockThatIsStuckOrSetBackKeepsNothingAlive() {
        storeForAMinute();
        assertThat(restoredAt(5)).containsKey("load");
        assertThat(restoredAt(5)).isEmpty();
        storeForAMinute();
        assertThat(restoredAt(-3_600)).isEmpty();
    }

    @Test
    void theStartUpValueDoesNotReturnInPlaceOfOneThatExpired() {
        initial = Map.of("load", Value.of(0));
        storeForAMinute();
        assertThat(restoredAt(61)).isEqualTo(Map.of("load", "NULL"));
    }

    @Test
    void aWriteWithNoTimeToLiveStays() {
        storeForAMinute();
        open(1).store(LOAD, Staleness.NONE.withTolerance(5), () -> {});
        assertThat(restoredAt(1_000_000)).isEqualTo(Map.of("load", "1"));
    }

    @Test
    void expiredValuesLeaveTheFileAtTheNextWrite() throws IOException {
        AtomicLong seconds = new AtomicLong();
        StoredAttributes attributes = new StoredAttributes(file(), initial, () -> NOON.plusSeconds(seconds.get()));
        for (int job = 0; job < 20; job++) {
            seconds.addAndGet(2);
            attributes.store(Map.of("job" + job, Value.of(1)), Staleness.NONE.withTtl(Duration.ofSeconds(1)), () -> {});
        }
        assertThat(Files.size(file().path())).isLessThan(40);
    }

    private void storeForAMinute() {
        open(0).store(LOAD, Staleness.NONE.withTtl(Duration.ofMinutes(1)), () -> {});
    }

    private Map<String, String> restoredAt(long seconds) {
        Map<String, String> restored = new HashMap<>();
        open(seconds)
                .restore((values, staleness) -> values.forEach((name, value) ->
                        restored.put(name, value + (staleness.ttl() == null ? "" : " for " + staleness.ttl()))));
        return restored;
    }

    private StoredAttributes open(long seconds) {
        StoredAttributes attributes =
                new StoredAttributes(file(), initial, InstantSource.fixed(NOON.plusSeconds(seconds)));
        attributes.tidy();
        return attributes;
    }

    private StateFile file() {
        return new StateFile(directory.resolve("attributes.state"));
    }
}
