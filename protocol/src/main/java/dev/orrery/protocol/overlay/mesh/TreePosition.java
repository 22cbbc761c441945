package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.base.SerialNumbers;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a host stands in the making of the tree, as it tells one neighbour.
 *
 * @param epoch the highest that the host has heard of
 * @param root the leader whose tree it has joined in that epoch; null if it has joined none
 * @param census from a {@link Role#PARENT}, the whole mesh's
 */
record TreePosition(long epoch, @Nullable AgentId root, int depth, Role role, TreeSize census) {
    static final TreePosition NONE = new TreePosition(0, null, 0, Role.BYSTANDER, TreeSize.NONE);

    /** What the host is to that neighbour. */
    enum Role {
        BYSTANDER,
        /** Its child, still waiting for the hosts beyond. */
        CHILD,
        /** Its child, whose statement covers all the hosts beyond. */
        REPORTED,
        /** Its parent in a tree that is complete, whose statement covers all the hosts not beyond the child. */
        PARENT
    }

    boolean isIn(long otherEpoch, @Nullable AgentId otherRoot) {
        return epoch == otherEpoch && root != null && root.equals(otherRoot);
    }

    void write(ByteWriter out) {
        out.varint(epoch).bool(root != null);
        if (root != null) {
            out.text(root.name()).fixed64(root.instance());
        }
        census.write(out.varint(depth).varint(role.ordinal()));
    }

    static TreePosition read(ByteReader in) {
        long epoch = SerialNumbers.read(in);
        AgentId root = in.bool() ? new AgentId(Names.readHost(in), in.fixed64()) : null;
        return new TreePosition(
                epoch, root, in.upTo(MemberList.MAX_ENTRIES), in.oneOf(List.of(Role.values())), TreeSize.read(in));
    }
}
