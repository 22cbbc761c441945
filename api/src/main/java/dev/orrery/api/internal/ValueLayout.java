package dev.orrery.api.internal;

/** How values are laid out in bytes. A value uses this to know its size, and the codec to write it. */
public final class ValueLayout {
    /** Above the limit on what users give, since answers wrap attributes in lists and objects of their own. */
    public static final int MAX_NESTING = 128;

    /** Each tag from this one up is a small integer. */
    public static final int FIRST_SMALL = 18;

    public static final int REPLACEMENT = 0xFFFD;

    private static final double[] SCALES = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    private static final double MAX_SCALED = 0x1p47;

    private ValueLayout() {}

    public static double powerOfTen(int scale) {
        return SCALES[scale];
    }

    /** The size of so many bytes, with their number before them. */
    public static int withLength(int bytes) {
        return varintSize(bytes) + bytes;
    }

    /** Exact if the text is well formed. */
    public static int utf8Length(String text) {
        int size = text.length();
        for (int i = 0; i < text.length(); i++) {
            char unit = text.charAt(i);
            if (unit >= 0x80) {
                size += unit < 0x800 || Character.isSurrogate(unit) ? 1 : 2;
            }
        }
        return size;
    }

    public static String wellFormed(String text) {
        for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
            if (Character.isSurrogate(text.charAt(i)) && Character.isBmpCodePoint(text.codePointAt(i))) {
                int[] points = text.codePoints()
                        .map(point -> Character.getType(point) == Character.SURROGATE ? REPLACEMENT : point)
                        .toArray();
                return new String(points, 0, points.length);
            }
        }
        return text;
    }

    public static boolean isSmall(long value) {
        return value >= 0 && value <= 0xFF - FIRST_SMALL;
    }

    /** The fewest decimal places that give the value back exactly, or -1. */
    public static int scale(double value) {
        for (int scale = 0; scale < SCALES.length; scale++) {
            double scaled = value * SCALES[scale];
            if (Math.abs(scaled) < MAX_SCALED
                    && Double.compare((double) Math.round(scaled) / SCALES[scale], value) == 0) {
                return scale;
            }
        }
        return -1;
    }

    public static int signedSize(long value) {
        return varintSize((value << 1) ^ (value >> 63));
    }

    public static int varintSize(long value) {
        return (Long.SIZE - Long.numberOfLeadingZeros(value | 1) + 6) / 7;
    }

    public static int textSize(String text) {
        return withLength(utf8Length(text));
    }
}
