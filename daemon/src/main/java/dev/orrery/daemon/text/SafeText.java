package dev.orrery.daemon.text;

import java.util.HexFormat;

/** Replaces the characters that could control a terminal, or reorder the text that it shows, with JSON escapes. */
public final class SafeText {
    private SafeText() {}

    /** Escapes line ends too. Applied to one line of JSON, it gives JSON with the same meaning. */
    public static String line(String text) {
        return escape(text, false);
    }

    /** Keeps line feeds and tabs, which a quoted CSV cell may hold. */
    public static String lines(String text) {
        return escape(text, true);
    }

    private static String escape(String text, boolean keepLayout) {
        StringBuilder safe = new StringBuilder();
        int copied = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (isDangerous(c) && !(keepLayout && (c == '\n' || c == '\t'))) {
                safe.append(text, copied, i).append(spelling(c));
                copied = i + 1;
            }
        }
        return copied == 0 ? text : safe.append(text, copied, text.length()).toString();
    }

    private static boolean isDangerous(char c) {
        boolean separatesOrOverrides = c >= 0x2028 && c <= 0x202E;
        boolean isolates = c >= 0x2066 && c <= 0x2069;
        boolean marksDirection = c == 0x061C || c == 0x200E || c == 0x200F;
        return Character.isISOControl(c) || separatesOrOverrides || isolates || marksDirection;
    }

    private static String spelling(char c) {
        return switch (c) {
            case '\n' -> "\\n";
            case '\r' -> "\\r";
            case '\t' -> "\\t";
            default -> "\\u" + HexFormat.of().toHexDigits(c);
        };
    }
}
