package dev.orrery.protocol.queries;

import dev.orrery.api.Answer;
import dev.orrery.api.Coverage;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.sql.Result;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An answer that has been gathered but not yet computed. The thread that wants it decodes and finishes its states. Thread-safe. */
public final class Reading {
    private static final String WORK = "this answer";
    /** A reading is finished at once by whoever asked for it. One that is not by this time has been abandoned. */
    private static final long UNFINISHED_MILLIS = 10_000;

    private final HostMemory memory;
    private final Supplier<Answer> finish;
    private final boolean local;
    private final @Nullable Coverage coverage;
    private final long fingerprint;
    private final long sizeBytes;
    /** The replies, on their way from the node's thread to the one that finishes them. */
    private final Reservation replies;

    private Reading(
            HostMemory memory,
            Supplier<Answer> finish,
            boolean local,
            long fingerprint,
            @Nullable Coverage coverage,
            long sizeBytes) {
        this.memory = memory;
        this.finish = finish;
        this.local = local;
        this.fingerprint = fingerprint;
        this.coverage = coverage;
        this.sizeBytes = sizeBytes;
        this.replies = memory.open();
    }

    /** From this host's tables. */
    static Reading local(
            NodeContext context,
            String zone,
            Supplier<Result> rows,
            Coverage coverage,
            List<String> reasons,
            long ageMillis,
            long fingerprint) {
        Supplier<Answer> finish = () -> answer(zone, rows.get(), coverage, reasons, ageMillis);
        return new Reading(context.config.hostMemory(), finish, true, fingerprint, coverage, 0);
    }

    /** From other hosts' replies. */
    static Reading asked(
            NodeContext context,
            String zone,
            Supplier<Result> rows,
            Coverage coverage,
            List<String> reasons,
            long ageMillis,
            long sizeBytes) {
        Supplier<Answer> finish = () -> answer(zone, rows.get(), coverage, reasons, ageMillis);
        return new Reading(context.config.hostMemory(), finish, false, 0, coverage, sizeBytes).reserved(context);
    }

    /** One whose coverage is not known until it is finished. */
    static Reading of(NodeContext context, Supplier<Answer> finish, long sizeBytes) {
        return new Reading(context.config.hostMemory(), finish, false, 0, null, sizeBytes).reserved(context);
    }

    private Reading reserved(NodeContext context) {
        if (sizeBytes > MemoryMeter.SMALL_BYTES) {
            memory.grow(WORK, replies, sizeBytes);
            context.scheduler.after(UNFINISHED_MILLIS, replies::close);
        }
        return this;
    }

    /** The same with another age, for a cache, which reserves what it keeps. */
    Reading aged(long ageMillis) {
        replies.close();
        return new Reading(
                memory, () -> finish.get().withAgeMillis(ageMillis), local, fingerprint, coverage, sizeBytes);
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
    long sizeBytes() {
        return sizeBytes;
    }

    /**
     * Computes the answer. Throws {@link SqlException} if the query failed, as it does when a state is past its limit, and
     * {@link OrreryException} if there is no room for it.
     */
    public Answer answer() {
        try (Reservation held = memory.open()) {
            return answer(held);
        }
    }

    /** The same, and adds the answer's size to a reservation. */
    public Answer answer(Reservation keeping) {
        try {
            return memory.run(WORK, keeping, finish);
        } catch (MalformedException e) {
            throw new OrreryException(
                    OrreryException.Kind.UNAVAILABLE, "a host sent a state that cannot be read: " + e.getMessage());
        } finally {
            replies.close();
        }
    }

    /** Local readings of one query and zone with the same fingerprint, on any hosts, have the same answer. */
    public long fingerprint() {
        return fingerprint;
    }

    /** Whether it came from this host's own tables, and so holds until {@link Node#revision} moves. */
    public boolean local() {
        return local;
    }

    private static Answer answer(String zone, Result result, Coverage coverage, List<String> reasons, long ageMillis) {
        List<String> warnings = reasons.isEmpty()
                ? result.warnings()
                : Stream.concat(reasons.stream(), result.warnings().stream()).toList();
        return new Answer(zone, result.columns(), result.rows(), coverage, ageMillis, warnings);
    }
}
