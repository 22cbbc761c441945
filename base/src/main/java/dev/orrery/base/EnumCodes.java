package dev.orrery.base;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The numbers by which an enum's constants travel and are stored. A later version may add a number, but never changes one. */
public final class EnumCodes<E extends Enum<E>> {
    private final Class<E> type;
    private final @Nullable E unknown;
    private final Map<Integer, E> constants;
    private final Map<E, Integer> codes;

    /** For an enum of which a number that this version does not know is malformed. */
    public EnumCodes(Map<Integer, E> constants) {
        this(null, constants);
    }

    /** @param unknown what a number that this version does not know is read as */
    public EnumCodes(@Nullable E unknown, Map<Integer, E> constants) {
        this.type = constants.values().iterator().next().getDeclaringClass();
        this.unknown = unknown;
        this.constants = Map.copyOf(constants);
        this.codes = new EnumMap<>(type);
        constants.forEach((code, constant) -> codes.put(constant, code));
        int count = type.getEnumConstants().length;
        if (codes.size() != count || constants.size() != count) {
            throw new IllegalArgumentException("each constant of " + type + " needs one number");
        }
    }

    /** For an enum whose constants state their own numbers. */
    public static <E extends Enum<E>> EnumCodes<E> of(E[] constants, ToIntFunction<E> code) {
        Map<Integer, E> byCode = new HashMap<>();
        for (E constant : constants) {
            byCode.put(code.applyAsInt(constant), constant);
        }
        return new EnumCodes<>(byCode);
    }

    public int code(E constant) {
        return Objects.requireNonNull(codes.get(constant));
    }

    /** Null for a number that this version does not know. */
    public @Nullable E find(int code) {
        return constants.get(code);
    }

    public ByteWriter write(E constant, ByteWriter out) {
        return out.varint(code(constant));
    }

    public E read(ByteReader in) {
        int code = in.upTo(Integer.MAX_VALUE);
        E constant = constants.getOrDefault(code, unknown);
        if (constant == null) {
            throw new MalformedException("this version knows no " + type.getSimpleName() + " number " + code);
        }
        return constant;
    }
}
