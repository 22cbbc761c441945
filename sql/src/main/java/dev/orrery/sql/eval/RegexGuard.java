package dev.orrery.sql.eval;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Refuses the patterns that RE2/J cannot compile in bounded time and space. */
final class RegexGuard {
    private static final int MAX_LENGTH = 1000;
    private static final int MAX_TERMS = 2000;

    private static final int STEPS_PER_TERM = 2048;
    private static final long STEPS_PER_CHARACTER = 128;
    private static final int STEPS_PER_FOLDED_POINT = 10;
    private static final long UNICODE_CLASS_BYTES = 8 << 10;
    private static final long CHARACTER_BYTES = 16;
    /** Ignoring case can turn one range into dozens. */
    private static final long FOLDED_CHARACTER_BYTES = 128;

    /** Old Cyrillic letters that RE2/J's tables predate. Asked to ignore their case, it loops for ever. */
    private static final int FIRST_UNFOLDABLE = 0x1C80;

    private static final int LAST_UNFOLDABLE = 0x1C88;
    private static final int LAST_FOLDED = 0x1E943;
    private static final Pattern IGNORES_CASE = Pattern.compile("\\(\\?[a-zA-Z]*i");
    private static final Pattern UNICODE_CLASS = Pattern.compile("\\\\[pP]");
    private static final Pattern CHARACTER = Pattern.compile("(?s)\\\\x\\{0*(\\p{XDigit}{1,6})}|\\\\?(.)");

    /**
     * Matches a repeat, flags or an empty quotation. A repeat that follows any of these still applies to the term
     * before them.
     */
    private static final Pattern SUFFIX =
            Pattern.compile("\\{(\\d+)(?:,(\\d+)?)?}|[*+?]|\\(\\?[a-zA-Z-]*\\)|\\\\Q\\\\E");

    /** In brackets: a named class, a character or a range. A range may end in [, which then opens no name. */
    private static final Pattern CLASS_ITEM =
            Pattern.compile("(?s)\\[:\\^?[a-z]+:]|\\\\[dDsSwW]|\\\\[pP](?:\\{\\^?\\w*}|.)|#(?:-(?!])#)?"
                    .replace("#", "(?:\\\\x\\{\\w*}|\\\\x..|\\\\[0-7]{1,3}|\\\\?.)"));

    /** @param classBytes what the classes of characters take, which the size of the program does not show */
    record Cost(long steps, long classBytes) {}

    private RegexGuard() {}

    static Cost costToCompile(String regex, boolean ignoreCase) {
        if (regex.length() > MAX_LENGTH) {
            throw new InvalidValue("the regular expression is longer than the limit of " + MAX_LENGTH + " characters");
        }
        boolean folds = ignoreCase || IGNORES_CASE.matcher(regex).find();
        // A class such as \pL is hundreds of ranges.
        long classes = UNICODE_CLASS.matcher(regex).results().count();
        long steps = STEPS_PER_CHARACTER * regex.length()
                + STEPS_PER_TERM * (terms(regex) + classes)
                + (folds ? STEPS_PER_FOLDED_POINT * foldedPoints(regex) : 0);
        return new Cost(
                steps,
                UNICODE_CLASS_BYTES * classes + (folds ? FOLDED_CHARACTER_BYTES : CHARACTER_BYTES) * regex.length());
    }

    /** How many code points have their case folded, taking any x-y for a range. */
    private static long foldedPoints(String regex) {
        int[] points = CHARACTER
                .matcher(regex)
                .results()
                .mapToInt(match ->
                        match.group(1) == null ? match.group(2).codePointAt(0) : Integer.parseInt(match.group(1), 16))
                .toArray();
        long total = 0;
        for (int i = 0; i < points.length; i++) {
            int low = i >= 2 && points[i - 1] == '-' ? Math.min(points[i - 2], points[i]) : points[i];
            if (low <= LAST_UNFOLDABLE && points[i] >= FIRST_UNFOLDABLE) {
                throw new InvalidValue("a regular expression that ignores case cannot include U+1C80 to U+1C88");
            }
            total += Math.max(0, Math.min(points[i], LAST_FOLDED) - low);
        }
        return total;
    }

    /** About how many terms the pattern has once its counted repeats, such as {@code (a{1000}){1000}}, are written out. */
    private static long terms(String regex) {
        Deque<Long> groupStarts = new ArrayDeque<>();
        Matcher suffix = SUFFIX.matcher(regex);
        long terms = 0;
        long lastAtom = 0;
        int at = 0;
        while (at < regex.length()) {
            if (suffix.region(at, regex.length()).lookingAt()) {
                long added = Math.max(1, lastAtom * Math.max(count(suffix.group(1)), count(suffix.group(2))));
                terms += added;
                lastAtom += added;
                at = suffix.end();
            } else {
                int end = atomEnd(regex, at);
                if (regex.charAt(at) == '(') {
                    groupStarts.push(terms);
                }
                int added = regex.startsWith("\\Q", at) ? end - at : 1;
                terms += added;
                lastAtom = regex.charAt(at) == ')' && !groupStarts.isEmpty() ? terms - groupStarts.pop() : added;
                at = end;
            }
            if (terms > MAX_TERMS) {
                throw new InvalidValue(
                        "the regular expression repeats to more than the limit of " + MAX_TERMS + " terms");
            }
        }
        return terms;
    }

    private static int atomEnd(String regex, int at) {
        if (regex.startsWith("\\Q", at)) {
            int end = regex.indexOf("\\E", at + 2);
            return end < 0 ? regex.length() : end + 2;
        } else if (regex.startsWith("\\x{", at)) {
            return Math.max(at, regex.indexOf('}', at)) + 1;
        } else if (regex.charAt(at) == '\\') {
            return at + 2;
        } else if (regex.charAt(at) != '[') {
            return at + 1;
        }
        int next = at + (regex.startsWith("^", at + 1) ? 2 : 1);
        Matcher item = CLASS_ITEM.matcher(regex);
        do {
            next = next < regex.length() && item.region(next, regex.length()).lookingAt() ? item.end() : next;
        } while (next < regex.length() && regex.charAt(next) != ']');
        return next + 1;
    }

    private static long count(@Nullable String digits) {
        return digits == null ? 0 : (long) Math.min(MAX_TERMS + 1, Double.parseDouble(digits));
    }
}
