package dev.orrery.protocol.overlay.zones;

import dev.orrery.protocol.overlay.Folded;
import org.jspecify.annotations.Nullable;

/** A live entry of a table: a row that another host issued, or this host's own branch, computed from below. */
interface Branch {
    Key key();

    Head head();

    /** Null if none of its hosts' states for that query is known. */
    Folded.@Nullable Part states(long queryId);
}
