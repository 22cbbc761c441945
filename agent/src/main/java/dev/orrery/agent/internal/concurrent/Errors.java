package dev.orrery.agent.internal.concurrent;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** Users meet one type of exception. The {@link SqlException}, with its position, is that one's cause. */
public final class Errors {
    private Errors() {}

    public static <T> T checked(Supplier<T> work) {
        try {
            return work.get();
        } catch (SqlException e) {
            throw refusal(e);
        }
    }

    /** What to throw for a future's failure. */
    public static RuntimeException unwrapped(Throwable error) {
        boolean wrapped = error instanceof CompletionException || error instanceof ExecutionException;
        Throwable cause = wrapped ? error.getCause() : error;
        if (cause instanceof SqlException sql) {
            return refusal(sql);
        }
        return cause instanceof RuntimeException runtime ? runtime : new IllegalStateException(cause);
    }

    private static OrreryException refusal(SqlException cause) {
        OrreryException refusal =
                new OrreryException(OrreryException.Kind.BAD_INPUT, String.valueOf(cause.getMessage()));
        refusal.initCause(cause);
        return refusal;
    }
}
