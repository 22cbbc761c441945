package dev.orrery.sql.eval;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.orrery.api.Value;
import dev.orrery.base.MemoryMeter;
import dev.orrery.sql.HeapSize;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Regular expressions, on RE2/J, which never backtracks. An instance serves one call. It keeps only a pattern that was
 * compiled with the query, and so counts in the query's size. Any other lasts for one evaluation.
 */
final class Regexes {
    private static final Value EMPTY = new Value.Text("");

    private static final long INSTRUCTION_BYTES = 96;

    private static final long THREAD_BYTES = 48;

    private final boolean readsGroups;
    private volatile @Nullable Pattern constant;

    private Regexes(boolean readsGroups) {
        this.readsGroups = readsGroups;
    }

    static @Nullable Scalar find(String name) {
        Regexes call = new Regexes(!name.equals("regexp_matches") && !name.equals("regexp_full_match"));
        Scalar scalar = switch (name) {
            case "regexp_matches" ->
                Scalar.of(2, 3, args -> Value.Bool.of(call.matcher(args, 2).find()));
            case "regexp_full_match" ->
                Scalar.of(2, 3, args -> Value.Bool.of(call.matcher(args, 2).matches()));
            case "regexp_extract" -> Scalar.of(2, 4, call::extract);
            case "regexp_extract_all" -> Scalar.of(2, 4, call::extractAll);
            case "regexp_replace" -> Scalar.of(3, 4, call::replace);
            default -> null;
        };
        return scalar == null ? null : scalar.triedOn(EMPTY);
    }

    private Value extract(Args args) {
        Matcher matcher = matcher(args, 3);
        int group = group(args, matcher);
        String found = matcher.find() ? matcher.group(group) : null;
        return found == null ? EMPTY : new Value.Text(found);
    }

    private Value extractAll(Args args) {
        Matcher matcher = matcher(args, 3);
        int group = group(args, matcher);
        List<Value> found = new ArrayList<>();
        while (findNext(matcher, args.text(0))) {
            args.spend(4L * Context.ITEM_STEPS);
            MemoryMeter.charge(HeapSize.TEXT_BYTES);
            found.add(Value.of(matcher.group(group)));
        }
        return new Value.Array(found);
    }

    private Value replace(Args args) {
        Matcher matcher = matcher(args, 3);
        String text = args.text(0);
        boolean everywhere = args.count() > 3 && args.text(3).contains("g");
        StringBuilder out = new StringBuilder();
        int copied = 0;
        boolean first = true;
        while ((first || everywhere) && findNext(matcher, text)) {
            // RE2 skips an empty match that touches the match before it.
            if (first || matcher.end() > copied) {
                out.append(text, copied, matcher.start());
                expand(args, matcher, out);
                copied = matcher.end();
            }
            first = false;
        }
        return new Value.Text(out.append(text, copied, text.length()).toString());
    }

    /** After an empty match RE2/J moves on by one char, which may be only half of a code point. */
    private static boolean findNext(Matcher matcher, String text) {
        boolean found = matcher.find();
        boolean halfway =
                found && matcher.start() < text.length() && Character.isLowSurrogate(text.charAt(matcher.start()));
        return halfway ? matcher.find(matcher.start() + 1) : found;
    }

    /** Appends the replacement, in which \0 to \9 are groups. */
    private static void expand(Args args, Matcher matcher, StringBuilder out) {
        String replacement = args.text(2);
        args.spend(4L * Context.ITEM_STEPS + replacement.length());
        int next = 0;
        while (next < replacement.length()) {
            char unit = replacement.charAt(next++);
            if (unit != '\\') {
                out.append(unit);
            } else if (replacement.startsWith("\\", next)) {
                out.append(replacement.charAt(next++));
            } else {
                int group = next < replacement.length() ? Character.digit(replacement.charAt(next++), 10) : -1;
                if (group < 0 || group > matcher.groupCount()) {
                    throw new InvalidValue(
                            "a backslash in the replacement is followed by neither a group's number nor a backslash");
                }
                String found = Objects.requireNonNullElse(matcher.group(group), "");
                args.spend(found.length());
                MemoryMeter.expect(3L * (out.length() + found.length()));
                out.append(found);
            }
        }
    }

    private static int group(Args args, Matcher matcher) {
        int group = args.count() > 2 ? args.offset(2) : 0;
        if (group < 0 || group > matcher.groupCount()) {
            throw new InvalidValue("the pattern has no group " + group);
        }
        return group;
    }

    private Matcher matcher(Args args, int optionsIndex) {
        String options = args.count() > optionsIndex ? args.text(optionsIndex) : "";
        String regex = options.contains("l") ? Pattern.quote(args.text(1)) : args.text(1);
        Pattern pattern = pattern(regex, flags(options), args.context());
        long stepsPerRead = (long) pattern.programSize() * (2 + pattern.groupCount() / 8);
        // A search, and another for its groups, each start and end with a step of the whole program.
        args.spend(4 * (stepsPerRead + Context.ITEM_STEPS));
        return pattern.matcher(new Metered(args.text(0), stepsPerRead, args.context()));
    }

    private Pattern pattern(String regex, int flags, Context context) {
        Pattern pattern = constant;
        if (pattern != null && isOf(pattern, regex, flags)) {
            return pattern;
        }
        pattern = context.patterns().get(this);
        if (pattern == null || !isOf(pattern, regex, flags)) {
            pattern = compile(regex, flags, context);
            if (context.foldsConstants()) {
                constant = pattern;
            } else {
                context.patterns().put(this, pattern);
            }
        }
        return pattern;
    }

    private static boolean isOf(Pattern pattern, String regex, int flags) {
        return pattern.flags() == flags && pattern.pattern().equals(regex);
    }

    private Pattern compile(String regex, int flags, Context context) {
        RegexGuard.Cost cost = RegexGuard.costToCompile(regex, (flags & Pattern.CASE_INSENSITIVE) != 0);
        context.spend(cost.steps());
        MemoryMeter.charge(cost.classBytes());
        Pattern pattern;
        try {
            pattern = Pattern.compile(regex, flags);
        } catch (PatternSyntaxException e) {
            throw new InvalidValue("the regular expression is invalid: " + e.getDescription(), e);
        }
        // A search can have two threads at each instruction that reads, each with the bounds of every group. The
        // pattern keeps them for the next search.
        long threads = 2L * Math.max(1, pattern.programSize() - 2 * pattern.groupCount());
        long threadBytes = THREAD_BYTES + (readsGroups ? 2L * Integer.BYTES * pattern.groupCount() : 0);
        MemoryMeter.charge(INSTRUCTION_BYTES * pattern.programSize() + threads * threadBytes);
        return pattern;
    }

    private static int flags(String options) {
        int flags = 0;
        for (int i = 0; i < options.length(); i++) {
            flags = switch (options.charAt(i)) {
                case 'i' -> flags | Pattern.CASE_INSENSITIVE;
                case 'c' -> flags & ~Pattern.CASE_INSENSITIVE;
                case 's' -> flags | Pattern.DOTALL;
                case 'm', 'n', 'p' -> flags & ~Pattern.DOTALL;
                case 'g', 'l' -> flags;
                default -> throw new InvalidValue("the options of a regular expression are c, g, i, l, m, n, p and s");
            };
        }
        return flags;
    }

    /** Text that charges for each character read, since a search for every match may read it many times over. */
    private record Metered(String text, long stepsPerRead, Context context) implements CharSequence {
        @Override
        public int length() {
            return text.length();
        }

        @Override
        public char charAt(int index) {
            context.spend(stepsPerRead);
            return text.charAt(index);
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
