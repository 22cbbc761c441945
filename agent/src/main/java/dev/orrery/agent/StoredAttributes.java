package dev.orrery.agent;

import dev.orrery.sql.Value;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The attributes that outlive a restart. They are edits on top of the attributes that the agent was started with, and
 * each remembers the start-up value that it replaced. So whichever the operator changed last wins: a stored edit
 * survives a restart with the same flags, and gives way to a flag that has been changed since.
 */
final class StoredAttributes {
    /** A NULL value is a removal; a NULL {@code replaced} means that there was no start-up value. */
    private record Edit(String name, Value value, Value replaced) {}

    private final StateFile file;
    private final Map<String, Value> initial;
    private Map<String, Edit> edits = new TreeMap<>();

    StoredAttributes(StateFile file, Map<String, Value> initial) {
        this.file = file;
        this.initial = initial;
        List<Edit> stored = file.read(StoredAttributes::decode).orElse(List.of());
        for (Edit edit : stored) {
            Value now = initial.get(edit.name());
            if (now == null || now.equals(edit.replaced())) {
                edits.put(edit.name(), edit);
            }
        }
        if (edits.size() < stored.size()) {
            write(edits);
        }
    }

    /** The start-up attributes with the stored edits applied. */
    synchronized Map<String, Value> merged() {
        Map<String, Value> merged = new HashMap<>(initial);
        edits.values().forEach(edit -> merged.put(edit.name(), edit.value()));
        return merged;
    }

    /** Writes the changes, then runs {@code apply}. If either fails, nothing has changed. */
    synchronized void store(Map<String, Value> changes, Runnable apply) {
        Map<String, Edit> next = new TreeMap<>(edits);
        changes.forEach((name, value) -> next.put(name, new Edit(name, value, initial.getOrDefault(name, Value.NULL))));
        next.values().removeIf(edit -> edit.value().isNull() && edit.replaced().isNull());
        write(next);
        try {
            apply.run();
        } catch (RuntimeException refused) {
            write(edits);
            throw refused;
        }
        edits = next;
    }

    private void write(Map<String, Edit> content) {
        ByteWriter out = new ByteWriter().list(content.values(), (edit, item) -> {
            item.text(edit.name());
            edit.value().write(item);
            edit.replaced().write(item);
        });
        file.write(out.toByteArray());
    }

    private static List<Edit> decode(byte[] content) {
        ByteReader in = new ByteReader(content);
        List<Edit> stored = in.list(item -> new Edit(item.text(), Value.read(item), Value.read(item)));
        in.end();
        return stored;
    }
}
