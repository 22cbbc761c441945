package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.base.MemoryMeter;
import java.util.Arrays;

/** LIKE and ILIKE. Only the latest % is ever retried, so the time is at worst the text's length times the pattern's. */
final class Like {
    private static final int ANY_RUN = -1;
    private static final int ANY_ONE = -2;
    private static final int NO_ESCAPE = -3;
    private static final int STEPS_PER_PAYMENT = 1024;

    private Like() {}

    static Value matches(Args args, boolean ignoreCase) {
        int[] pattern = compile(args.text(1), escape(args), ignoreCase);
        String text = args.text(0);
        int at = 0;
        int next = 0;
        int retryAt = 0;
        int retryNext = -1;
        for (int steps = 1; at < text.length(); steps++) {
            if (steps % STEPS_PER_PAYMENT == 0) {
                args.spend(STEPS_PER_PAYMENT);
            }
            int point = text.codePointAt(at);
            int wanted = next < pattern.length ? pattern[next] : NO_ESCAPE;
            if (wanted == ANY_RUN) {
                retryNext = ++next;
                retryAt = at;
            } else if (wanted == ANY_ONE || wanted == fold(point, ignoreCase)) {
                next++;
                at += Character.charCount(point);
            } else if (retryNext >= 0) {
                retryAt += Character.charCount(text.codePointAt(retryAt));
                at = retryAt;
                next = retryNext;
            } else {
                return Value.Bool.FALSE;
            }
        }
        // Pays for the last, partial run of steps.
        args.spend(Math.min(STEPS_PER_PAYMENT, (long) text.length() * pattern.length));
        while (next < pattern.length && pattern[next] == ANY_RUN) {
            next++;
        }
        return Value.Bool.of(next == pattern.length);
    }

    private static int escape(Args args) {
        String escape = args.count() > 2 ? args.text(2) : "";
        if (escape.codePointCount(0, escape.length()) > 1) {
            throw InvalidValue.expected("a single escape character", args.get(2));
        }
        return escape.isEmpty() ? NO_ESCAPE : escape.codePointAt(0);
    }

    private static int[] compile(String pattern, int escape, boolean ignoreCase) {
        MemoryMeter.expect(2L * Integer.BYTES * pattern.length());
        int[] compiled = new int[pattern.length()];
        int size = 0;
        boolean escaped = false;
        for (int i = 0; i < pattern.length(); i += Character.charCount(pattern.codePointAt(i))) {
            int point = pattern.codePointAt(i);
            if (point == escape && !escaped) {
                escaped = true;
            } else {
                boolean wild = !escaped && (point == '%' || point == '_');
                compiled[size++] = !wild ? fold(point, ignoreCase) : point == '%' ? ANY_RUN : ANY_ONE;
                escaped = false;
            }
        }
        if (escaped) {
            throw new InvalidValue("the pattern ends with its escape character");
        }
        return Arrays.copyOf(compiled, size);
    }

    private static int fold(int point, boolean ignoreCase) {
        return ignoreCase ? Character.toLowerCase(point) : point;
    }
}
