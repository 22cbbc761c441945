package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.Names;
import dev.orrery.base.SerialNumbers;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.transport.AgentId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A host's place in the tree that is being built, as it tells one neighbour.
 *
 * @param epoch the highest that the host has heard of
 * @param root the leader whose tree it has joined in that epoch; null if it has joined none
 * @param headcount from a {@link Role#PARENT}, the whole mesh's
 * @param farthestMillis the round trip from the host to the farthest one on its side of the link; see {@link Eccentricity}
 */
record TreePosition(long epoch, @Nullable AgentId root, int depth, Role role, Headcount headcount, int farthestMillis) {
    static final Headcount UNCOUNTED = new Headcount(0, 0);
    static final TreePosition NONE = new TreePosition(0, null, 0, Role.UNRELATED, UNCOUNTED, 0);

    /** What the host is to that neighbour. */
    enum Role {
        UNRELATED,
        /** Its child, which still waits for its own subtree. */
        CHILD,
        /** Its child, whose {@link LinkState} covers its whole subtree. */
        REPORTED,
        /** Its parent in a complete tree, whose {@link LinkState} covers all hosts outside the child's subtree. */
        PARENT;

        static final EnumCodes<Role> CODES = new EnumCodes<>(Map.of(0, UNRELATED, 1, CHILD, 2, REPORTED, 3, PARENT));
    }

    boolean isIn(long otherEpoch, @Nullable AgentId otherRoot) {
        return epoch == otherEpoch && root != null && root.equals(otherRoot);
    }

    void write(ByteWriter out) {
        out.varint(epoch).bool(root != null);
        if (root != null) {
            out.text(root.name()).fixed64(root.instance());
        }
        out.varint(depth)
                .varint(Role.CODES.code(role))
                .varint(headcount.alive())
                .varint(headcount.failed())
                .varint(farthestMillis);
    }

    static TreePosition read(ByteReader in) {
        long epoch = SerialNumbers.read(in);
        AgentId root = in.bool() ? new AgentId(Names.readHost(in), in.fixed64()) : null;
        int depth = in.upTo(MemberList.MAX_ENTRIES);
        Role role = Role.CODES.read(in);
        Headcount headcount = new Headcount(in.upTo(Integer.MAX_VALUE), in.upTo(MemberList.MAX_ENTRIES));
        return new TreePosition(epoch, root, depth, role, headcount, in.upTo(Eccentricity.MAX_MILLIS));
    }
}
