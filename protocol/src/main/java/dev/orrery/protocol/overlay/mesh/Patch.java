package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.ArrayList;
import java.util.List;

/**
 * The election's export, sent as the few bytes in which it differs from an earlier export, the base. The base is sent
 * only until the neighbour has it, so an idle link costs the same with any election and any length of names.
 *
 * @param base empty if the receiver is known to hold it
 * @param changes pairs of a position and the byte there
 */
record Patch(long baseNumber, byte[] base, List<Change> changes) {
    private static final int MAX_CHANGES = 6;
    private static final byte[] NOTHING = {};

    record Change(int position, int value) {}

    void write(ByteWriter out) {
        out.varint(baseNumber)
                .bytes(base)
                .list(changes, (change, to) -> to.varint(change.position).u8(change.value));
    }

    static Patch read(ByteReader in) {
        return new Patch(in.varint(), in.bytes(), in.list(from -> new Change(from.upTo(Short.MAX_VALUE), from.u8())));
    }

    /** One end's copy of the base. */
    static final class Base {
        private long number;
        private byte[] bytes = NOTHING;

        long number() {
            return number;
        }

        /** At the sender, which takes a new base when the export has drifted from the old. */
        Patch diff(byte[] export, long numberHeld) {
            List<Change> changes = new ArrayList<>(2);
            for (int i = 0; export.length == bytes.length && i < bytes.length; i++) {
                if (export[i] != bytes[i]) {
                    changes.add(new Change(i, export[i] & 0xFF));
                }
            }
            if (export.length != bytes.length || changes.size() > MAX_CHANGES) {
                number++;
                bytes = export;
                changes.clear();
            }
            return new Patch(number, numberHeld == number ? NOTHING : bytes, changes);
        }

        /** At the receiver. Empty if it lacks the base. */
        byte[] apply(Patch patch) {
            if (patch.base.length > 0) {
                number = patch.baseNumber;
                bytes = patch.base;
            }
            if (patch.baseNumber != number) {
                return NOTHING;
            }
            byte[] export = bytes.clone();
            for (Change change : patch.changes) {
                if (change.position >= export.length) {
                    throw new MalformedException("a patch reaches past its base");
                }
                export[change.position] = (byte) change.value;
            }
            return export;
        }
    }
}
