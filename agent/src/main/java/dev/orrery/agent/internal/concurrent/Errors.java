package dev.orrery.agent.internal.concurrent;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** Makes the {@link OrreryException}s that callers see. For bad SQL, the {@link SqlException} with its position is the cause. */
public final class Errors {
    private Errors() {}

    public static OrreryException stopped() {
        return new OrreryException(UNAVAILABLE, "the agent has stopped");
    }

    /** Also restores the thread's interrupt flag. */
    public static OrreryException interrupted() {
        Thread.currentThread().interrupt();
        return new OrreryException(UNAVAILABLE, "interrupted while waiting for the cluster");
    }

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
