package dev.orrery.protocol.overlay;

import dev.orrery.sql.plan.EncodedState;
import dev.orrery.sql.plan.IncrementalMerge;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Repeats one merge of a query's states as they change. It keeps the last result, so that only changed rows cost time. */
public final class MergeCache {
    private final Query query;
    private final IncrementalMerge merge;

    /** For the part that is itself a merge. A table has one at most, for the host's own branch. */
    private @Nullable MergeCache nested;

    private @Nullable EncodedState last;
    private long lastInputs;

    public MergeCache(Query query) {
        this.query = query;
        this.merge = new IncrementalMerge(query);
    }

    /** False if the states are too small to gain by it, or are not rows. */
    public boolean isWorthKeeping() {
        return merge.holdsRows() || (nested != null && nested.isWorthKeeping());
    }

    /** Saves memory if the last result is the same as a cell that is held anyway. */
    public void share(Cell cell) {
        merge.share(cell.encoded());
        last = null;
    }

    EncodedState merge(Folded.Part states) {
        if (states instanceof Cell cell) {
            return cell.encoded();
        }
        if (last != null && lastInputs == states.hash()) {
            return last;
        }
        List<EncodedState> parts = new ArrayList<>();
        for (Folded.Part part : ((Folded.Merger) states).parts()) {
            parts.add(part instanceof Cell cell ? cell.encoded() : nested().merge(part));
        }
        last = parts.size() == 1 ? parts.get(0) : merge.merge(parts);
        lastInputs = states.hash();
        return last;
    }

    private MergeCache nested() {
        if (nested == null) {
            nested = new MergeCache(query);
        }
        return nested;
    }
}
