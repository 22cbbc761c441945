package dev.orrery.base;

import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/** The numbers by which an enum's constants travel. A later version may add a number, but never changes one. */
public final class EnumCodes<E extends Enum<E>> {
    private final E unknown;
    private final Map<Integer, E> constants;
    private final Map<E, Integer> codes;

    /** @param unknown what a number that this version does not know is read as */
    public EnumCodes(E unknown, Map<Integer, E> constants) {
        this.unknown = unknown;
        this.constants = Map.copyOf(constants);
        this.codes = new EnumMap<>(unknown.getDeclaringClass());
        constants.forEach((code, constant) -> codes.put(constant, code));
        int count = unknown.getDeclaringClass().getEnumConstants().length;
        if (codes.size() != count || constants.size() != count) {
            throw new IllegalArgumentException("each constant of " + unknown.getDeclaringClass() + " needs one number");
        }
    }

    public ByteWriter write(E constant, ByteWriter out) {
        return out.varint(Objects.requireNonNull(codes.get(constant)));
    }

    public E read(ByteReader in) {
        return constants.getOrDefault(in.upTo(Integer.MAX_VALUE), unknown);
    }
}
