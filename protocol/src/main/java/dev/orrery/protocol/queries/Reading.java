package dev.orrery.protocol.queries;

import dev.orrery.api.Answer;
import dev.orrery.api.Coverage;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.Result;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An answer that has been gathered but not yet computed. The thread that wants it decodes and finishes its states. Thread-safe. */
public final class Reading {
    private final Supplier<Answer> finish;
    private final boolean local;
    private final @Nullable Coverage coverage;
    private final int sizeBytes;
    private final long fingerprint;
    private volatile @Nullable Answer answer;

    private Reading(
            Supplier<Answer> finish, boolean local, long fingerprint, @Nullable Coverage coverage, int sizeBytes) {
        this.finish = finish;
        this.local = local;
        this.fingerprint = fingerprint;
        this.coverage = coverage;
        this.sizeBytes = sizeBytes;
    }

    /** From this host's tables. */
    static Reading local(String zone, Supplier<Result> rows, Coverage coverage, long ageMillis, long fingerprint) {
        return new Reading(() -> answer(zone, rows.get(), coverage, ageMillis), true, fingerprint, coverage, 0);
    }

    /** From other hosts' replies. */
    static Reading asked(String zone, Supplier<Result> rows, Coverage coverage, long ageMillis, int sizeBytes) {
        return new Reading(() -> answer(zone, rows.get(), coverage, ageMillis), false, 0, coverage, sizeBytes);
    }

    /** One whose coverage is not known until it is finished. */
    static Reading of(Supplier<Answer> finish) {
        return new Reading(finish, false, 0, null, 0);
    }

    Reading aged(long ageMillis) {
        return new Reading(() -> answer().withAgeMillis(ageMillis), local, fingerprint, coverage, sizeBytes);
    }

    /** Whether hosts may be missing from it. */
    boolean partial() {
        return coverage == null || !coverage.missing().isEmpty();
    }

    /** Null if it is not known until the reading is finished. */
    @Nullable
    Coverage coverage() {
        return coverage;
    }

    /** Of the state that other hosts replied. */
    int sizeBytes() {
        return sizeBytes;
    }

    /** Throws {@link SqlException} if the query failed, as it does when a state is past its limit. */
    public Answer answer() {
        Answer finished = answer;
        if (finished == null) {
            try {
                finished = finish.get();
            } catch (MalformedException e) {
                throw new OrreryException(
                        OrreryException.Kind.UNAVAILABLE, "a host sent a state that cannot be read: " + e.getMessage());
            }
            answer = finished;
        }
        return finished;
    }

    /** Local readings of one query and zone with the same fingerprint, on any hosts, have the same answer. */
    public long fingerprint() {
        return fingerprint;
    }

    /** Whether it came from this host's own tables, and so holds until {@link Node#revision} moves. */
    public boolean local() {
        return local;
    }

    private static Answer answer(String zone, Result result, Coverage coverage, long ageMillis) {
        return new Answer(zone, result.columns(), result.rows(), coverage, ageMillis, result.warnings());
    }
}
