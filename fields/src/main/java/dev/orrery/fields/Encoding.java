package dev.orrery.fields;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.fields.internal.RecordShape;
import java.lang.invoke.MethodType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a program's values become bytes. {@link #standard} covers booleans, integers, longs, doubles, strings, ids,
 * lists, optionals and all that the blocks and elections send; add the program's own types with {@code with}. Nodes
 * must add the same types in the same order. Immutable.
 */
public final class Encoding {
    private static final int MAX_DEPTH = 32;
    /** Doubles that are whole numbers below this size travel as varints. */
    private static final double SMALL = 0x1p40;

    private static final Encoding STANDARD = new Encoding(List.of())
            .with(Boolean.class, (value, out) -> out.bool(value), ValueReader::bool)
            .with(Integer.class, (value, out) -> out.signed(value), in -> (int) in.signed())
            .with(Long.class, (value, out) -> out.signed(value), ValueReader::signed)
            .with(Double.class, Encoding::writeReal, Encoding::readReal)
            .with(String.class, (value, out) -> out.text(value), ValueReader::text)
            .plus(new Sequence(List.class))
            .plus(new Sequence(Optional.class))
            .with(NodeId.class)
            .with(Candidate.class)
            .with(Spreading.Rising.class)
            .with(Collecting.Upward.class)
            .with(Collecting.Portion.class)
            .with(Sparse.Claim.class)
            .with(Wave.Front.class)
            .with(Pulse.Beat.class)
            .with(Pulse.Message.class)
            .with(Spreading.Reach.class);

    private final List<Form> forms;
    /** The first form of each type. A primitive type has that of its box. */
    private final Map<Class<?>, Form> formsByType = new HashMap<>();

    private Encoding(List<Form> forms) {
        this.forms = forms;
        for (Form form : forms) {
            formsByType.putIfAbsent(form.type(), form);
            formsByType.putIfAbsent(MethodType.methodType(form.type()).unwrap().returnType(), form);
        }
    }

    public static Encoding standard() {
        return STANDARD;
    }

    /** Adds a record, which travels as its components, or an enum, which travels as its position. */
    public <T> Encoding with(Class<T> type) {
        if (type.isEnum()) {
            List<T> constants = List.of(type.getEnumConstants());
            return with(type, (value, out) -> out.varint(constants.indexOf(value)), in -> in.oneOf(constants));
        }
        if (!type.isRecord()) {
            throw new IllegalArgumentException(type.getName() + " is no record or enum: give its writer and reader");
        }
        return plus(new Composite(type, RecordShape.of(type)));
    }

    /** Adds any type, with the functions that write and read it. */
    public <T> Encoding with(Class<T> type, BiConsumer<T, ValueWriter> writer, Function<ValueReader, T> reader) {
        return plus(new Custom<>(type, writer, reader));
    }

    private Encoding plus(Form form) {
        return new Encoding(Stream.concat(forms.stream(), Stream.of(form)).toList());
    }

    void write(Object value, ByteWriter out) {
        try {
            write(value, Object.class, out, 0);
        } catch (Error e) {
            throw new IllegalArgumentException("a value's writer failed: " + e, e);
        }
    }

    Object read(ByteReader in) {
        try {
            return read(Object.class, in, 0);
        } catch (MalformedException | IllegalArgumentException e) {
            throw new MalformedException(String.valueOf(e.getMessage()));
        } catch (RuntimeException | Error e) {
            // A bug in a user's reader refuses this one message. It must not look like a failure of the agent.
            throw new OrreryException(OrreryException.Kind.BAD_INPUT, "a value's reader failed: " + e);
        }
    }

    /** A value is preceded by the number of its form, unless the record component's declared type already gives that. */
    private void write(@Nullable Object value, Class<?> declared, ByteWriter out, int depth) {
        if (value == null || depth > MAX_DEPTH) {
            throw new IllegalArgumentException("a value cannot hold null, nor nest more than " + MAX_DEPTH + " deep");
        }
        Form form = formsByType.get(declared);
        if (form == null) {
            int number = numberOf(value);
            form = forms.get(number);
            out.varint(number);
        }
        form.write(value, out, this, depth + 1);
    }

    private Object read(Class<?> declared, ByteReader in, int depth) {
        if (depth > MAX_DEPTH) {
            throw new MalformedException("a value nests more than " + MAX_DEPTH + " deep");
        }
        Form form = formsByType.get(declared);
        return (form == null ? in.oneOf(forms) : form).read(in, this, depth + 1);
    }

    private int numberOf(Object value) {
        for (int number = 0; number < forms.size(); number++) {
            if (forms.get(number).type().isInstance(value)) {
                return number;
            }
        }
        throw new IllegalArgumentException(
                "the encoding does not know " + value.getClass().getName() + ": add it with Encoding.with");
    }

    private static void writeReal(double value, ValueWriter out) {
        if (Math.abs(value) < SMALL && Double.compare((double) (long) value, value) == 0) {
            out.signed((long) (value * 2));
        } else {
            out.signed(1).real(value);
        }
    }

    private static double readReal(ValueReader in) {
        long doubled = in.signed();
        return doubled == 1 ? in.real() : (double) (doubled >> 1);
    }

    private sealed interface Form {
        Class<?> type();

        void write(Object value, ByteWriter out, Encoding parts, int depth);

        Object read(ByteReader in, Encoding parts, int depth);
    }

    private record Custom<T>(Class<T> type, BiConsumer<T, ValueWriter> writer, Function<ValueReader, T> reader)
            implements Form {
        @Override
        public void write(Object value, ByteWriter out, Encoding parts, int depth) {
            writer.accept(type.cast(value), new ValueWriter(out));
        }

        @Override
        public Object read(ByteReader in, Encoding parts, int depth) {
            return reader.apply(new ValueReader(in));
        }
    }

    /** A list, or an optional as a list of at most one. */
    private record Sequence(Class<?> type) implements Form {
        @Override
        public void write(Object value, ByteWriter out, Encoding parts, int depth) {
            List<?> items =
                    value instanceof Optional<?> optional ? optional.stream().toList() : (List<?>) value;
            out.list(items, (item, to) -> parts.write(item, Object.class, to, depth));
        }

        @Override
        public Object read(ByteReader in, Encoding parts, int depth) {
            List<Object> items = in.list(from -> parts.read(Object.class, from, depth));
            return type == List.class ? items : items.stream().findFirst();
        }
    }

    private record Composite(Class<?> type, RecordShape shape) implements Form {
        @Override
        public void write(Object value, ByteWriter out, Encoding parts, int depth) {
            shape.components().forEach(part -> parts.write(shape.get(value, part), part.getType(), out, depth));
        }

        @Override
        public Object read(ByteReader in, Encoding parts, int depth) {
            return shape.build(part -> parts.read(part.getType(), in, depth));
        }
    }
}
