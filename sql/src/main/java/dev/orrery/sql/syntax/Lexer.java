package dev.orrery.sql.syntax;

import dev.orrery.base.MemoryMeter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Splits SQL into tokens, dropping spaces and comments. */
final class Lexer {
    /** A symbol comes before any that it starts with. */
    private static final List<String> SYMBOLS = List.of(
            "!~~* ->> !~~ ~~* !~* -> :: := || // ** <= >= <> != == << >> ~~ !~ ~* ^@ && @> <@ + - * / % ^ = < > & | ~ ( ) [ ] { } , . : ;"
                    .split(" "));

    /** A token, and the node that it becomes. */
    private static final int TOKEN_BYTES = 96;

    private final SqlText text;
    private final String sql;
    private int position;

    private Lexer(SqlText text) {
        this.text = text;
        this.sql = text.sql();
        this.position = at(0) == 0xFEFF ? 1 : 0;
    }

    static List<Token> tokens(SqlText text) {
        // The text, and its literals.
        MemoryMeter.charge(3L * text.sql().length());
        Lexer lexer = new Lexer(text);
        List<Token> tokens = new ArrayList<>();
        while (lexer.skipBlanks()) {
            MemoryMeter.charge(TOKEN_BYTES);
            tokens.add(lexer.next());
        }
        tokens.add(new Token(Token.Type.END, "", lexer.position, lexer.position));
        return tokens;
    }

    private boolean skipBlanks() {
        while (position < sql.length()) {
            if (Character.isWhitespace(at(position)) || Character.isSpaceChar(at(position))) {
                position++;
            } else if (sql.startsWith("--", position)) {
                while (position < sql.length() && at(position) != '\n' && at(position) != '\r') {
                    position++;
                }
            } else if (sql.startsWith("/*", position)) {
                skipComment();
            } else {
                return true;
            }
        }
        return false;
    }

    private void skipComment() {
        int start = position;
        int open = 0;
        do {
            if (position >= sql.length()) {
                throw text.error(start, "a comment is never closed", "end it with */");
            }
            int change = sql.startsWith("/*", position) ? 1 : sql.startsWith("*/", position) ? -1 : 0;
            open += change;
            position += change == 0 ? 1 : 2;
        } while (open > 0);
    }

    private Token next() {
        int start = position;
        int first = sql.codePointAt(start);
        if (first == '\'' || first == '"') {
            return quoted((char) first);
        } else if (isDigit(start) || (first == '.' && isDigit(start + 1))) {
            return number();
        } else if (first == '?' || (first == '$' && isDigit(start + 1))) {
            position++;
            while (first == '$' && isDigit(position)) {
                position++;
            }
            return new Token(Token.Type.PARAMETER, sql.substring(start + 1, position), start, position);
        } else if (first == '_' || Character.isLetter(first)) {
            skipWord();
            return new Token(Token.Type.WORD, sql.substring(start, position).toLowerCase(Locale.ROOT), start, position);
        }
        for (String symbol : SYMBOLS) {
            if (sql.startsWith(symbol, start)) {
                position += symbol.length();
                return new Token(Token.Type.SYMBOL, symbol, start, position);
            }
        }
        throw text.error(
                start,
                "unexpected character " + Character.toString(first),
                "text goes in straight 'single quotes', and an unusual name in \"double quotes\"");
    }

    private Token quoted(char quote) {
        int start = position;
        String one = String.valueOf(quote);
        do {
            position = sql.indexOf(quote, position + 1) + 1;
            if (position == 0) {
                throw text.error(
                        start, "a quote is never closed", "end it with " + one + ", and double any " + one + " inside");
            }
        } while (at(position) == quote);
        String content = sql.substring(start + 1, position - 1).replace(one + one, one);
        if (quote == '"' && content.isEmpty()) {
            throw text.error(start, "a name is empty", "empty text is written ''");
        }
        return new Token(quote == '"' ? Token.Type.QUOTED : Token.Type.STRING, content, start, position);
    }

    private Token number() {
        int start = position;
        skipDigits();
        if (at(position) == '.') {
            position++;
            skipDigits();
        }
        if (at(position) == 'e' || at(position) == 'E') {
            int digits = position + (at(position + 1) == '+' || at(position + 1) == '-' ? 2 : 1);
            if (isDigit(digits)) {
                position = digits;
                skipDigits();
            }
        }
        int end = position;
        skipWord();
        if (position > end || at(end) == '.') {
            throw text.error(
                    start,
                    "malformed number",
                    "write a decimal number with no unit, or put text such as '1.2.3' in single quotes");
        }
        return new Token(Token.Type.NUMBER, sql.substring(start, end).replace("_", ""), start, end);
    }

    private void skipDigits() {
        while (isDigit(position) || (at(position) == '_' && isDigit(position - 1) && isDigit(position + 1))) {
            position++;
        }
    }

    private void skipWord() {
        while (position < sql.length()
                && (at(position) == '_' || Character.isLetterOrDigit(sql.codePointAt(position)))) {
            position = sql.offsetByCodePoints(position, 1);
        }
    }

    private boolean isDigit(int index) {
        return at(index) >= '0' && at(index) <= '9';
    }

    private char at(int index) {
        return index < sql.length() ? sql.charAt(index) : 0;
    }
}
