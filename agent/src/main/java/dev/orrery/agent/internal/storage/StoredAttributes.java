package dev.orrery.agent.internal.storage;

import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.ValueCodec;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The attributes that outlive a restart. They are edits on top of the attributes that the agent was started with, and
 * each remembers the start-up value that it replaced. So whichever the operator changed last wins: a stored edit
 * survives a restart with the same flags, and gives way to a flag that has been changed since.
 *
 * <p>Only the time of day can tell how long the agent was down, so that counts a time to live across a restart.
 */
final class StoredAttributes {
    /**
     * A NULL value is a removal; a NULL {@code replaced} means that there was no start-up value.
     *
     * @param lifeMillis what was left of its time to live at {@code countedAt}, a time of day; 0 if it has none
     */
    private record Edit(String name, Value value, Value replaced, long lifeMillis, long countedAt) {
        /** A clock that has gone back cannot tell its age, so then it expires too. */
        Edit at(long now) {
            if (lifeMillis == 0) {
                return this;
            }
            boolean alive = now >= countedAt && now - lifeMillis < countedAt;
            return alive
                    ? new Edit(name, value, replaced, lifeMillis - (now - countedAt), now)
                    : new Edit(name, Value.NULL, replaced, 0, 0);
        }

        /** Whether it stands against a start-up value, or against there being none. */
        boolean overrides(@Nullable Value start) {
            return start == null || start.equals(replaced);
        }

        boolean isVoid() {
            return value.isNull() && replaced.isNull();
        }
    }

    private final StateFile file;

    private final InstantSource clock;
    private Map<String, Value> initial;
    private Map<String, Edit> edits = new TreeMap<>();
    private boolean untidy;

    StoredAttributes(StateFile file, Map<String, Value> initial) {
        this(file, initial, InstantSource.system());
    }

    StoredAttributes(StateFile file, Map<String, Value> initial, InstantSource clock) {
        this.file = file;
        this.initial = initial;
        this.clock = clock;
        List<Edit> stored = file.read(StoredAttributes::decode).orElse(List.of());
        long now = clock.millis();
        for (Edit edit : stored) {
            Value start = initial.get(edit.name());
            // A start costs a millisecond, so a clock that reads the same at every boot keeps nothing alive.
            Edit aged = edit.at(now - 1).at(now);
            if (edit.overrides(start) && !aged.isVoid()) {
                edits.put(edit.name(), aged);
            }
        }
        untidy = !List.copyOf(edits.values()).equals(stored);
    }

    /** Writes what a start or {@link #restate} has dropped or aged. Until then, the next start works it out again. */
    synchronized void tidy() {
        if (untidy) {
            write(edits);
            untidy = false;
        }
    }

    /** Sets the start-up attributes with the stored edits applied, each for the time that it has left. */
    synchronized void restore(BiConsumer<Map<String, Value>, Staleness> set) {
        Map<String, Value> merged = new HashMap<>(initial);
        edits.values().forEach(edit -> merged.put(edit.name(), edit.value()));
        set.accept(merged, Staleness.NONE);
        for (Edit edit : edits.values()) {
            if (edit.lifeMillis() > 0) {
                Duration left = Duration.ofMillis(edit.lifeMillis());
                set.accept(Map.of(edit.name(), edit.value()), Staleness.NONE.withTtl(left));
            }
        }
    }

    /** Writes the changes, then runs {@code apply}. If either fails, nothing has changed. */
    synchronized void store(Map<String, Value> changes, Staleness staleness, Runnable apply) {
        long now = clock.millis();
        Duration ttl = staleness.ttl();
        long life = ttl == null ? 0 : ttl.toMillis();
        Map<String, Edit> next = new TreeMap<>(edits);
        next.replaceAll((name, edit) -> edit.at(Math.max(now, edit.countedAt())));
        changes.forEach((name, value) ->
                next.put(name, new Edit(name, value, initial.getOrDefault(name, Value.NULL), life, now)));
        next.values().removeIf(Edit::isVoid);
        write(next);
        try {
            apply.run();
        } catch (RuntimeException refused) {
            write(edits);
            throw refused;
        }
        edits = next;
        untidy = false;
    }

    /** Takes other start-up attributes, and has {@code apply} make the changes that a restart with them would show. */
    synchronized void restate(Map<String, Value> newer, Consumer<Map<String, Value>> apply) {
        Map<String, Edit> next = new TreeMap<>(edits);
        next.values().removeIf(edit -> !edit.overrides(newer.get(edit.name())));
        Map<String, Value> changes = differences(initial, newer);
        changes.keySet().removeAll(next.keySet());
        apply.accept(changes);
        untidy |= next.size() < edits.size();
        initial = newer;
        edits = next;
    }

    /** What turns one set of attributes into another. */
    static Map<String, Value> differences(Map<String, Value> from, Map<String, Value> to) {
        Map<String, Value> changes = new HashMap<>(to);
        from.keySet().forEach(name -> changes.putIfAbsent(name, Value.NULL));
        changes.entrySet().removeAll(from.entrySet());
        return changes;
    }

    private void write(Map<String, Edit> content) {
        ByteWriter out = new ByteWriter().list(content.values(), (edit, item) -> {
            item.text(edit.name());
            ValueCodec.write(edit.value(), item);
            ValueCodec.write(edit.replaced(), item);
            item.varint(edit.lifeMillis()).signed(edit.countedAt());
        });
        file.write(out.toByteArray());
    }

    private static List<Edit> decode(byte[] content) {
        ByteReader in = new ByteReader(content);
        List<Edit> stored = in.list(item ->
                new Edit(item.text(), ValueCodec.read(item), ValueCodec.read(item), lifeMillis(item), item.signed()));
        in.end();
        return stored;
    }

    private static long lifeMillis(ByteReader in) {
        long millis = in.varint();
        if (millis < 0 || millis > Staleness.MAX_TTL.toMillis()) {
            throw new MalformedException("a time to live is out of range");
        }
        return millis;
    }
}
