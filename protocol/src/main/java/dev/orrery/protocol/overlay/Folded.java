package dev.orrery.protocol.overlay;

import dev.orrery.base.Hashes;
import dev.orrery.sql.State;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query's states over disjoint sets of hosts, nested as they are to be merged. It is cheap to make, and any thread can merge it later.
 * The nesting and the order are the same on every host, so all compute the same doubles.
 */
public final class Folded {
    private static final int MAX_NAMES_IN_CELL = 16;

    /** A cell, or several. */
    public sealed interface Part permits Cell, Merger {
        long hosts();

        List<String> missing();

        /** Why some of them are. */
        List<String> reasons();

        /** Equal for equal contents. */
        long hash();

        long sizeBytes();

        State state(Query query);

        byte[] encodedState(Query query);

        /** A long list of missing names gives way to the one given, which must cover them. */
        default List<String> missingOr(String whole) {
            return missing().size() > MAX_NAMES_IN_CELL ? List.of(whole) : missing();
        }

        /** Merges it. The name is for {@link #missingOr}. */
        default Cell toCell(Query query, String whole) {
            return toCell(new MergeCache(query), whole);
        }

        /** The same, for a merge that is repeated. */
        default Cell toCell(MergeCache cache, String whole) {
            return new Cell(hosts(), missingOr(whole), reasons(), cache.merge(this));
        }
    }

    record Merger(List<Part> parts, long hosts, List<String> missing, List<String> reasons, long hash, long sizeBytes)
            implements Part {
        @Override
        public State state(Query query) {
            List<State> states = new ArrayList<>(parts.size());
            for (Part part : parts) {
                states.add(part.state(query));
            }
            return states.size() == 1 ? states.get(0) : query.merge(states);
        }

        @Override
        public byte[] encodedState(Query query) {
            return new MergeCache(query).merge(this).bytes();
        }
    }

    private final List<Part> parts = new ArrayList<>();
    private final List<String> missing = new ArrayList<>(0);
    private List<String> reasons = List.of();
    private long hosts;
    private long hash;
    private long sizeBytes;

    /** Adds the next part; if there is none, the name is reported as missing. */
    public Folded add(@Nullable Part part, String name) {
        if (part == null) {
            missing.add(name);
            hash = Hashes.of(hash, Hashes.of(name));
        } else {
            if (!(part instanceof Cell cell && cell.isRefusal())) {
                parts.add(part);
            }
            missing.addAll(part.missing());
            reasons = Reasons.merge(reasons, part.reasons());
            hosts += part.hosts();
            hash = Hashes.of(hash, part.hash());
            sizeBytes += part.sizeBytes();
        }
        return this;
    }

    public Part build() {
        return new Merger(parts, hosts, missing, reasons, hash, sizeBytes);
    }
}
