package dev.orrery.sql.syntax;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query's inputs other than its text: the parameters and the current time. The parser records where it uses each, so
 * that they can be written into the SQL as literals, which makes the text self-contained.
 */
public final class Arguments {
    private static final int MAX_POSITION_DIGITS = 5;

    private record Splice(int start, int end, String replacement) {}

    private final SqlText text;
    private final List<Value> parameters;
    private final @Nullable Instant now;
    private final List<Splice> splices = new ArrayList<>();
    private final BitSet used = new BitSet();
    private int unnumbered;
    private long written;

    public Arguments(SqlText text, List<Value> parameters, @Nullable Instant now) {
        this.text = text;
        this.parameters = List.copyOf(parameters);
        this.now = now;
    }

    /** Whether the query used none. */
    public boolean isEmpty() {
        return splices.isEmpty();
    }

    /** The text with each argument written as a literal. */
    public String boundSql() {
        String sql = text.sql();
        StringBuilder out = new StringBuilder();
        int copied = 0;
        for (Splice splice : splices) {
            out.append(sql, copied, splice.start);
            boolean apart = out.isEmpty() || " ([".indexOf(out.charAt(out.length() - 1)) >= 0;
            out.append(apart ? "" : " ").append(splice.replacement);
            copied = splice.end;
            if (copied < sql.length() && " \n),]".indexOf(sql.charAt(copied)) < 0) {
                out.append(' ');
            }
        }
        return out.append(sql, copied, sql.length()).toString();
    }

    /** How many places have taken an argument so far. */
    int taken() {
        return splices.size();
    }

    /**
     * Takes a parameter's value. {@code enclosed} asks for parentheses, where a bare literal could merge with the token
     * before it.
     */
    Value parameter(Token token, boolean enclosed) {
        String digits = token.text();
        if (digits.isEmpty() ? used.cardinality() > unnumbered : unnumbered > 0) {
            throw text.error(token.start(), "? and $1 are mixed", "use one kind of parameter");
        }
        int index = digits.isEmpty()
                ? unnumbered++
                : digits.length() > MAX_POSITION_DIGITS ? -1 : Integer.parseInt(digits) - 1;
        if (index < 0 || index >= parameters.size()) {
            throw text.error(token.start(), "a parameter has no value", given() + "; pass one for each parameter");
        }
        Value value = parameters.get(index);
        if (!Literals.canWrite(value)) {
            throw text.error(
                    token.start(),
                    "a parameter holds NaN or an infinity, or nests deeper than " + Value.MAX_NESTING,
                    "pass another value");
        }
        used.set(index);
        splice(token.start(), token.end(), enclosed ? "(" + Literals.write(value) + ")" : Literals.write(value));
        return value;
    }

    Value now(int start, int end, boolean wholeDay) {
        if (now == null) {
            throw text.error(
                    start,
                    "the current time is known only to a one-off query",
                    "a standing answer changes with the attributes, not with the clock: select the timestamp, as in"
                            + " min(seen::TIMESTAMP), and compare it where you read the answer, or give the"
                            + " attribute a time to live");
        }
        Value time = Value.of(wholeDay ? now.truncatedTo(ChronoUnit.DAYS) : now);
        splice(start, end, Literals.write(time));
        return time;
    }

    /** Keeps a column's name as it was written, whatever values it is given. */
    void keepTitle(Expr item, int end) {
        splice(end, end, "AS \"" + text.title(item).replace("\"", "\"\"") + "\"");
    }

    void checkAllUsed() {
        if (used.cardinality() < parameters.size()) {
            throw new SqlException(
                    given() + ", but the SQL has no place for number " + (used.nextClearBit(0) + 1)
                            + "; write a ? for each, with no quotes around it",
                    -1);
        }
    }

    private void splice(int start, int end, String replacement) {
        splices.add(new Splice(start, end, replacement));
        written += replacement.length();
        if (written > SqlText.MAX_BYTES) {
            throw text.error(start, "the parameters take the SQL past the limit of 64 KiB", "pass smaller values");
        }
    }

    private String given() {
        return parameters.size() + (parameters.size() == 1 ? " value was given" : " values were given");
    }
}
