package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import java.util.NavigableSet;

/** The hosts that a request is for: one host, or all below a zone. */
public record Scope(String path, boolean isHost) {
    public static final Scope EVERYONE = zone(Names.ROOT);

    public static Scope zone(String zone) {
        return new Scope(zone, false);
    }

    public static Scope host(String name) {
        return new Scope(name, true);
    }

    public boolean covers(String name) {
        return isHost ? name.equals(path) : Names.isBelow(name, path);
    }

    /** Those of the names that it covers. */
    public NavigableSet<String> among(NavigableSet<String> names) {
        if (isHost) {
            return names.subSet(path, true, path, true);
        }
        String prefix = path.equals(Names.ROOT) ? "" : path;
        // '0' is the character after '/'.
        return names.subSet(prefix + "/", false, prefix + "0", false);
    }

    /** Stands for some of its hosts, in a list of those that an answer lacks. */
    public String label() {
        return isHost ? path : Names.child(path, "*");
    }

    public void write(ByteWriter out) {
        out.text(path).bool(isHost);
    }

    public static Scope read(ByteReader in) {
        return new Scope(Names.readZone(in), in.bool());
    }
}
