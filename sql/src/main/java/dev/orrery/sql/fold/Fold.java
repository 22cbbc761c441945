package dev.orrery.sql.fold;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An aggregate over immutable partial results. Where no host gave a value there is no partial result at all, so a fold
 * needs no identity.
 *
 * <p>A merged result must encode in no more bytes than its parts together, which lets a merge keep within the size
 * limit without encoding anything.
 */
public interface Fold<P> {
    /**
     * The partial result of one host, or null if it adds nothing.
     *
     * @throws InvalidValue if the input is left out
     */
    @Nullable
    P lift(Value[] input);

    /** Merges one or more partial results. It must not keep a reference to the list. */
    P merge(List<P> parts);

    Value finish(P partial);

    /** The result over no values. */
    default Value empty() {
        return Value.NULL;
    }

    void write(P partial, ByteWriter out);

    /** Reads a result that is safe to merge and finish, or throws {@link MalformedException}. */
    P read(ByteReader in);

    /** The most bytes that a partial result takes, or -1 if that depends on the values. */
    default int maxBytes() {
        return -1;
    }

    /** What a partial result holds, in a few words. */
    default String holds() {
        return "up to " + maxBytes() + " bytes";
    }
}
