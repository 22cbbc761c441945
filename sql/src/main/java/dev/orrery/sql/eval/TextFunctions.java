package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.base.MemoryMeter;
import dev.orrery.sql.HeapSize;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Functions of text. Positions count code points, from 1. */
final class TextFunctions {
    private static final Value EMPTY = new Value.Text("");
    private static final int ANCHOR_LENGTH = 4;

    private TextFunctions() {}

    static @Nullable Scalar find(String name) {
        return switch (name) {
            case "||" -> Scalar.of(2, TextFunctions::append);
            case "concat" ->
                Scalar.of(1, Scalar.MANY, args -> join(args.all(), "", args)).seeingNulls();
            case "concat_ws" ->
                Scalar.of(2, Scalar.MANY, TextFunctions::concatWithSeparator).seeingNulls();
            case "length", "len", "char_length" -> Scalar.of(1, args -> new Value.Int(length(args.get(0))));
            case "strlen" -> Scalar.of(1, args -> new Value.Int(args.text(0).getBytes(StandardCharsets.UTF_8).length));
            case "lower", "lcase" -> text(1, 1, args -> lower(args.text(0)));
            case "upper", "ucase" -> text(1, 1, args -> upper(args.text(0)));
            case "trim" -> text(1, 2, args -> trim(args, true, true));
            case "ltrim" -> text(1, 2, args -> trim(args, true, false));
            case "rtrim" -> text(1, 2, args -> trim(args, false, true));
            case "substr", "substring" -> text(2, 3, TextFunctions::substring);
            case "left" -> text(2, 2, TextFunctions::left);
            case "right" -> text(2, 2, TextFunctions::right);
            case "lpad" -> text(3, 3, args -> padding(args) + slice(args.text(0), 0, args.offset(1)));
            case "rpad" -> text(3, 3, args -> slice(args.text(0), 0, args.offset(1)) + padding(args));
            case "repeat" -> text(2, 2, args -> repeat(args.text(0), args.offset(1), args));
            case "reverse" ->
                text(1, 1, args -> new StringBuilder(args.text(0)).reverse().toString());
            case "replace" -> Scalar.of(3, TextFunctions::replace);
            case "starts_with", "prefix" ->
                Scalar.of(2, args -> Value.Bool.of(args.text(0).startsWith(args.text(1))));
            case "ends_with", "suffix" ->
                Scalar.of(2, args -> Value.Bool.of(args.text(0).endsWith(args.text(1))));
            case "in list" -> Scalar.of(2, TextFunctions::isIn);
            case "contains" -> Scalar.of(2, TextFunctions::contains);
            case "strpos", "instr" -> Scalar.of(2, args -> new Value.Int(position(args)));
            case "split_part" -> Scalar.of(3, TextFunctions::splitPart).triedOn(EMPTY);
            case "string_split", "str_split", "split", "string_to_array" ->
                Scalar.of(2, args -> new Value.Array(split(args)));
            case "ascii" ->
                Scalar.of(
                        1,
                        args -> new Value.Int(
                                args.text(0).codePoints().findFirst().orElse(0)));
            case "chr" -> text(1, 1, TextFunctions::character);
            case "like" -> Scalar.of(2, 3, args -> Like.matches(args, false)).triedOn(EMPTY);
            case "ilike" -> Scalar.of(2, 3, args -> Like.matches(args, true)).triedOn(EMPTY);
            case "typeof" ->
                text(1, 1, args -> Casts.typeOf(args.get(0))).seeingNulls().inConstantTime();
            default -> null;
        };
    }

    private static Scalar text(int minArgs, int maxArgs, Function<Args, String> function) {
        return Scalar.of(minArgs, maxArgs, args -> new Value.Text(function.apply(args)));
    }

    /** The values that are not NULL, with the separator between them. */
    static Value join(List<Value> values, String separator, Args args) {
        StringJoiner joined = new StringJoiner(separator);
        for (Value value : values) {
            if (!value.isNull()) {
                args.spend(Context.ITEM_STEPS + (long) separator.length());
                joined.add(value.display());
            }
        }
        MemoryMeter.expect(2L * joined.length());
        return new Value.Text(joined.toString());
    }

    /** The number of a list's items or of text's code points. */
    static int length(Value value) {
        return value instanceof Value.Array array ? array.items().size() : length(Args.text(value));
    }

    /** The code points from {@code from} up to {@code to}, counted from 0, as far as there are any. */
    static String slice(String text, int from, int to) {
        int start = Math.max(0, from);
        int end = Math.min(length(text), to);
        return start >= end ? "" : text.substring(text.offsetByCodePoints(0, start), text.offsetByCodePoints(0, end));
    }

    private static int length(String text) {
        return text.codePointCount(0, text.length());
    }

    /** A code point at a time, as in DuckDB, so that the length never changes. */
    private static String lower(String text) {
        StringBuilder out = new StringBuilder(text.length());
        text.codePoints().forEach(point -> out.appendCodePoint(Character.toLowerCase(point)));
        return out.toString();
    }

    private static String upper(String text) {
        StringBuilder out = new StringBuilder(text.length());
        text.codePoints().forEach(point -> out.appendCodePoint(point == 'ß' ? 'ẞ' : Character.toUpperCase(point)));
        return out.toString();
    }

    private static Value append(Args args) {
        boolean lists = args.get(0) instanceof Value.Array || args.get(1) instanceof Value.Array;
        return lists ? ListFunctions.concat(args.all()) : new Value.Text(args.text(0) + args.text(1));
    }

    private static Value concatWithSeparator(Args args) {
        return args.get(0).isNull() ? Value.NULL : join(args.all().subList(1, args.count()), args.text(0), args);
    }

    private static String trim(Args args, boolean leading, boolean trailing) {
        String text = args.text(0);
        IntPredicate unwanted = point -> Character.getType(point) == Character.SPACE_SEPARATOR;
        if (args.count() > 1) {
            String characters = args.text(1);
            unwanted = point -> {
                args.spend(characters.length());
                return characters.indexOf(point) >= 0;
            };
        }
        int start = 0;
        int end = text.length();
        while (leading && start < end && unwanted.test(text.codePointAt(start))) {
            start = text.offsetByCodePoints(start, 1);
        }
        while (trailing && start < end && unwanted.test(text.codePointBefore(end))) {
            end = text.offsetByCodePoints(end, -1);
        }
        return text.substring(start, end);
    }

    private static String substring(Args args) {
        String text = args.text(0);
        int position = args.offset(1);
        int start = position < 0 ? length(text) + position : position - 1;
        if (args.count() == 2) {
            return slice(text, start, Integer.MAX_VALUE);
        }
        int count = args.offset(2);
        return count < 0 ? slice(text, start + count, start) : slice(text, start, start + count);
    }

    private static String left(Args args) {
        int count = args.offset(1);
        return slice(args.text(0), 0, count < 0 ? length(args.text(0)) + count : count);
    }

    private static String right(Args args) {
        int count = args.offset(1);
        return slice(args.text(0), count < 0 ? -count : length(args.text(0)) - count, Integer.MAX_VALUE);
    }

    private static String padding(Args args) {
        int missing = args.offset(1) - length(args.text(0));
        String fill = args.text(2);
        if (missing <= 0) {
            return "";
        } else if (fill.isEmpty()) {
            throw new InvalidValue("the padding is empty");
        }
        return slice(repeat(fill, missing / length(fill) + 1, args), 0, missing);
    }

    private static String repeat(String text, int times, Args args) {
        args.spend((long) text.length() * Math.max(0, times));
        MemoryMeter.expect(2L * text.length() * Math.max(0, times));
        return text.repeat(Math.max(0, times));
    }

    private static Value replace(Args args) {
        return args.text(1).isEmpty() ? new Value.Text(args.text(0)) : join(split(args), args.text(2), args);
    }

    private static Value contains(Args args) {
        return args.get(0) instanceof Value.Array ? ListFunctions.contains(args) : Value.Bool.of(position(args) > 0);
    }

    /** Unlike contains, IN does not take a number for its spelling, or 80 would be in 8080. */
    private static Value isIn(Args args) {
        return args.get(0) instanceof Value.Text ? contains(args) : ListFunctions.contains(args);
    }

    private static int position(Args args) {
        int index = indexOf(args.text(0), args.text(1), 0, args);
        return index < 0 ? 0 : args.text(0).codePointCount(0, index) + 1;
    }

    /** String.indexOf can take the product of the two lengths, so this pays for each place that it tries. */
    private static int indexOf(String text, String needle, int from, Args args) {
        String anchor = needle.substring(0, Math.min(needle.length(), ANCHOR_LENGTH));
        int index = text.indexOf(anchor, from);
        while (index >= 0 && !text.startsWith(needle, index)) {
            args.spend(needle.length());
            index = text.indexOf(anchor, index + 1);
        }
        return index;
    }

    private static List<Value> split(Args args) {
        String text = args.text(0);
        String separator = args.text(1);
        List<Value> parts = new ArrayList<>();
        int start = 0;
        while (start < text.length()) {
            int end = separator.isEmpty() ? text.offsetByCodePoints(start, 1) : indexOf(text, separator, start, args);
            if (end < 0 || end == text.length()) {
                break;
            }
            args.spend(2L * Context.ITEM_STEPS);
            MemoryMeter.charge((long) HeapSize.TEXT_BYTES + end - start);
            parts.add(new Value.Text(text.substring(start, end)));
            start = end + separator.length();
        }
        parts.add(new Value.Text(text.substring(start)));
        return parts;
    }

    private static Value splitPart(Args args) {
        Value part = ListFunctions.item(split(args), args.offset(2));
        return part.isNull() ? EMPTY : part;
    }

    private static String character(Args args) {
        if (!Character.isValidCodePoint(args.offset(0))) {
            throw InvalidValue.expected("a code point", args.get(0));
        }
        return Character.toString(args.offset(0));
    }
}
