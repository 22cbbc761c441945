package dev.orrery.fields;

import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** What a round leaves behind, for the node's next round and for its neighbours. Immutable. */
public final class Export {
    private final NodeId sender;
    private final @Nullable Object[] values;

    Export(NodeId sender, @Nullable Object[] values) {
        this.sender = sender;
        this.values = values;
    }

    public NodeId sender() {
        return sender;
    }

    /** Whether the two hold equal values, those that neighbours do not see included. */
    public boolean sameState(Export other) {
        return !differs(other, slot -> true);
    }

    boolean differs(Export other, IntPredicate counts) {
        for (int slot = Math.max(slots(), other.slots()) - 1; slot >= 0; slot--) {
            if (!Objects.equals(at(slot), other.at(slot)) && counts.test(slot)) {
                return true;
            }
        }
        return false;
    }

    int slots() {
        return values.length;
    }

    @Nullable
    Object at(int slot) {
        return slot < values.length ? values[slot] : null;
    }
}
