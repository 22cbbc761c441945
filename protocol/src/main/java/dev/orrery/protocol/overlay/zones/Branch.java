package dev.orrery.protocol.overlay.zones;

import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.overlay.Folded;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A live entry of a table: a row that another host issued, or this host's own branch, computed from below. */
interface Branch {
    Key key();

    Head head();

    /** Null if none of its hosts' states for that query is known. */
    Folded.@Nullable Part states(long queryId);

    /** One query's states over some branches. A branch that has none is named as missing, unless it is a system query. */
    static Folded.Part fold(List<? extends Branch> branches, long queryId) {
        Folded folded = new Folded();
        for (Branch branch : branches) {
            Folded.Part states = branch.states(queryId);
            if (states != null || !SystemQuery.isSystem(queryId)) {
                folded.add(states, states == null ? branch.key().label() : "");
            }
        }
        return folded.build();
    }
}
