package dev.orrery.api.internal;

/** The start of a user's text, on one line and with nothing that a terminal would obey. */
public final class Excerpt {
    public static final int LENGTH = 60;

    private Excerpt() {}

    public static String of(String text) {
        return of(text, LENGTH);
    }

    public static String of(String text, int maxLength) {
        StringBuilder out = new StringBuilder();
        int next = 0;
        while (next < text.length() && out.length() < maxLength) {
            int point = text.codePointAt(next);
            if (!Character.isWhitespace(point)) {
                int type = Character.getType(point);
                boolean hidden = type == Character.CONTROL || type == Character.FORMAT || type == Character.SURROGATE;
                out.appendCodePoint(hidden ? 0xFFFD : point);
            } else if (next == 0 || !Character.isWhitespace(text.charAt(next - 1))) {
                out.append(' ');
            }
            next += Character.charCount(point);
        }
        return next < text.length() ? out.append("...").toString() : out.toString();
    }
}
