package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.base.MemoryMeter;
import dev.orrery.sql.HeapSize;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Functions of JSON. Lists and objects already are JSON, and text that holds JSON is parsed. Indexes count from 0. */
final class JsonFunctions {
    private static final Value EMPTY = new Value.Obj(Map.of());
    private static final int PARSE_STEPS_PER_BYTE = 8;
    private static final int PARSE_STEPS_PER_ITEM = 48;
    private static final int PARSE_STEPS = 2048;

    private JsonFunctions() {}

    static @Nullable Scalar find(String name) {
        return switch (name) {
            case "." -> Scalar.of(2, JsonFunctions::field).inConstantTime();
            case "json_extract" -> atPath(2, UnaryOperator.identity()).inConstantTime();
            case "json_extract_string" ->
                Scalar.of(2, JsonFunctions::extractString).inConstantTime().triedOn(EMPTY);
            case "json_exists" ->
                Scalar.of(2, args -> Value.Bool.of(target(args) != null))
                        .inConstantTime()
                        .triedOn(EMPTY);
            case "json_keys" -> atPath(1, JsonFunctions::keys);
            case "json_array_length" ->
                atPath(
                        1,
                        value -> new Value.Int(
                                value instanceof Value.Array array
                                        ? array.items().size()
                                        : 0));
            case "json_type" -> atPath(1, value -> new Value.Text(type(value)));
            case "json_valid" -> Scalar.of(1, JsonFunctions::isValid);
            case "json" -> Scalar.of(1, args -> parsed(args.get(0), args.context()));
            case "to_json" -> Scalar.of(1, args -> new Value.Text(args.get(0).toJson()));
            case "json_object" ->
                Scalar.of(0, Scalar.MANY, JsonFunctions::object).seeingNulls();
            default -> null;
        };
    }

    static Value parsed(Value value, Context context) {
        if (!(value instanceof Value.Text text)) {
            return value;
        }
        context.spend(PARSE_STEPS + (long) PARSE_STEPS_PER_BYTE * text.sizeBytes());
        long items = text.value()
                .chars()
                .filter(unit -> unit == ',' || unit == '[' || unit == '{')
                .count();
        context.spend(PARSE_STEPS_PER_ITEM * items);
        MemoryMeter.charge(HeapSize.FIELD_BYTES * items + text.sizeBytes());
        try {
            return Value.fromJson(text.value());
        } catch (IllegalArgumentException e) {
            // Two exceptions were thrown: one by the parser, and one by the reader around it.
            context.spend(2L * InvalidValue.THROW_STEPS);
            throw InvalidValue.expected("JSON", value);
        }
    }

    /** An object's field, whose name may differ in case; of a list of objects, the list of each one's field. */
    static Value field(Args args) {
        Value from = parsed(args.get(0), args.context());
        String name = args.text(1);
        if (!(from instanceof Value.Array array)) {
            return field(from, name, args);
        }
        List<Value> fields = new ArrayList<>();
        for (Value item : array.items()) {
            args.spend(Context.ITEM_STEPS);
            fields.add(item.isNull() ? item : field(item, name, args));
        }
        return new Value.Array(fields);
    }

    private static Value field(Value from, String name, Args args) {
        if (!(from instanceof Value.Obj object)) {
            throw InvalidValue.expected("an object", from);
        }
        args.spend(name.length());
        Value exact = object.fields().get(name);
        if (exact != null) {
            return exact;
        }
        args.spend(object.fields().size() * (2L + name.length()));
        for (Map.Entry<String, Value> field : object.fields().entrySet()) {
            if (field.getKey().equalsIgnoreCase(name)) {
                return field.getValue();
            }
        }
        return Value.NULL;
    }

    private static Scalar atPath(int minArgs, UnaryOperator<Value> function) {
        Scalar.Body body = args -> {
            Value target = target(args);
            return target == null ? Value.NULL : function.apply(target);
        };
        return Scalar.of(minArgs, 2, body).triedOn(EMPTY);
    }

    /** What the path in the second argument leads to in the first, or null if nothing is there. */
    private static @Nullable Value target(Args args) {
        Value root = parsed(args.get(0), args.context());
        if (args.count() == 1) {
            return root;
        } else if (root.nesting() == 0 && !root.isNull()) {
            throw InvalidValue.expected("a list or an object", root);
        }
        args.spend((long) PARSE_STEPS_PER_BYTE * args.get(1).sizeBytes());
        return args.get(1) instanceof Value.Text path
                ? JsonPath.follow(root, path.value())
                : JsonPath.item(root, args.offset(1));
    }

    /** Numbers and booleans stay as they are: they already act as their spelling wherever text is wanted. */
    private static Value extractString(Args args) {
        Value target = Objects.requireNonNullElse(target(args), Value.NULL);
        return target.nesting() == 0
                ? target
                : new Value.Text(args.context().spendOn(target).toJson());
    }

    private static Value keys(Value value) {
        return Value.of(value instanceof Value.Obj object ? object.fields().keySet() : List.of());
    }

    private static String type(Value value) {
        if (value instanceof Value.Int integer && integer.value() >= 0) {
            return "UBIGINT";
        }
        return value instanceof Value.Array ? "ARRAY" : value instanceof Value.Obj ? "OBJECT" : Casts.typeOf(value);
    }

    private static Value isValid(Args args) {
        try {
            parsed(args.get(0), args.context());
            return Value.Bool.TRUE;
        } catch (InvalidValue e) {
            return Value.Bool.FALSE;
        }
    }

    private static Value object(Args args) {
        if (args.count() % 2 != 0) {
            throw new InvalidValue("the last key has no value");
        }
        Map<String, Value> fields = new LinkedHashMap<>();
        for (int i = 0; i < args.count(); i += 2) {
            if (args.get(i).isNull() || fields.put(args.text(i), args.get(i + 1)) != null) {
                throw InvalidValue.expected("a new key", args.get(i));
            }
        }
        return new Value.Obj(fields);
    }
}
