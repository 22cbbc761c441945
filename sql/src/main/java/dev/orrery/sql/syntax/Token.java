package dev.orrery.sql.syntax;

/**
 * A piece of SQL.
 *
 * @param text a word in lower case, a symbol, the digits of a number or parameter, or what a pair of quotes holds
 */
record Token(Type type, String text, int start, int end) {
    enum Type {
        WORD,
        QUOTED,
        STRING,
        NUMBER,
        PARAMETER,
        SYMBOL,
        END
    }

    /** Whether this is the given keyword or symbol. */
    boolean is(String expected) {
        return isBare() && text.equals(expected);
    }

    /** The keyword or symbol, or nothing if this is neither. */
    String bare() {
        return isBare() ? text : "";
    }

    boolean isValue() {
        return type == Type.STRING || type == Type.NUMBER || type == Type.PARAMETER;
    }

    private boolean isBare() {
        return type == Type.WORD || type == Type.SYMBOL;
    }
}
