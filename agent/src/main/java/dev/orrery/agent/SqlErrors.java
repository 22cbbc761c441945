package dev.orrery.agent;

import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.SqlException;
import java.util.function.Supplier;

/** Users meet one type of exception. The {@link SqlException}, with its position, is that one's cause. */
final class SqlErrors {
    private SqlErrors() {}

    static <T> T checked(Supplier<T> work) {
        try {
            return work.get();
        } catch (SqlException e) {
            throw refusal(e);
        }
    }

    static OrreryException refusal(SqlException cause) {
        OrreryException refusal =
                new OrreryException(OrreryException.Kind.BAD_INPUT, String.valueOf(cause.getMessage()));
        refusal.initCause(cause);
        return refusal;
    }
}
