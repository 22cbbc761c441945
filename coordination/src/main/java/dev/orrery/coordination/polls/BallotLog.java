package dev.orrery.coordination.polls;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Scheduler;
import dev.orrery.coordination.invariants.Format1Invariants;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.DurableLog;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The records in which a {@link BallotStore} keeps its rounds across a restart. */
public final class BallotLog implements DurableLog.State {
    private static final int PARTS = 0;
    private static final int PASSES = 1;
    private static final int FORMAT_1_INVARIANTS = 2;
    private static final int MIN_COMPACTION_BYTES = 1 << 20;

    /** A note that a party on this host has passed a barrier; or, after {@link #WAITED}, that it has waited there. */
    record Pass(PollId subject, long generation, String party) {
        /** No party's name begins so. */
        static final String WAITED = "?";

        void write(ByteWriter out) {
            subject.write(out);
            out.varint(generation).text(party);
        }

        static Pass read(ByteReader in) {
            return new Pass(PollId.read(in), in.varint(), in.text());
        }
    }

    record Contents(List<RoundPart> parts, List<Pass> passes) {}

    private final Scheduler scheduler;
    private final LongSupplier wallMillis;
    private final Format1Invariants invariants;
    private final Supplier<Contents> current;
    private final DurableLog log;
    private int compactAtBytes = MIN_COMPACTION_BYTES;

    BallotLog(
            Scheduler scheduler,
            Disk disk,
            LongSupplier wallMillis,
            Format1Invariants invariants,
            Supplier<Contents> current) {
        this.scheduler = scheduler;
        this.wallMillis = wallMillis;
        this.invariants = invariants;
        this.current = current;
        this.log = new DurableLog(scheduler, disk, this);
    }

    /**
     * The hosts that can have written these batches; empty if they do not show it. A host notes only its own parties'
     * passing of a barrier, so it is one of those that arrived there with such a party.
     */
    public static Set<String> possibleOwners(List<byte[]> batches) {
        Contents stored = read(batches, wallThen -> 0, Format1Invariants::skip);
        Set<Pass> passes = Set.copyOf(stored.passes);
        return stored.parts.stream()
                .flatMap(part -> part.ballots().stream()
                        .filter(ballot -> passes.contains(new Pass(part.subject(), part.generation(), ballot.party()))))
                .map(Ballot::host)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** Reads the batches now, so that a bad one stops the start, and again to restore them once the node knows the time. */
    void recover(List<byte[]> batches, Consumer<Contents> restore) {
        if (!batches.isEmpty()) {
            read(batches);
            scheduler.soon(() -> restore.accept(read(batches)));
            invariants.migrate();
        }
    }

    void append(RoundPart part) {
        write(List.of(part), log.append(PARTS));
    }

    void append(Pass pass) {
        log.append(PASSES).list(List.of(pass), Pass::write);
    }

    /** Calls back, never before it returns, once all that was appended is stored: with null, or with why it is not. */
    void store(Consumer<@Nullable String> done) {
        scheduler.soon(() -> {
            log.flush();
            log.whenDurable(done);
        });
    }

    @Override
    public Disk.Batch snapshot() {
        Contents contents = current.get();
        ByteWriter out = new ByteWriter();
        write(contents.parts, out.u8(PARTS));
        out.u8(PASSES).list(contents.passes, Pass::write);
        invariants.write(out.u8(FORMAT_1_INVARIANTS));
        compactAtBytes = Math.max(MIN_COMPACTION_BYTES, out.size());
        return Disk.Batch.of(out.toByteArray());
    }

    @Override
    public void written(@Nullable String error) {
        if (log.bytesSinceSnapshot() > compactAtBytes) {
            log.compact();
        }
    }

    /** Deadlines are written as time left, so the wall clock is written too: only it can tell how long the host was down. */
    private void write(List<RoundPart> parts, ByteWriter out) {
        RoundPart.write(parts, out.fixed64(wallMillis.getAsLong()), scheduler.now());
    }

    private Contents read(List<byte[]> batches) {
        return read(
                batches,
                wallThen -> scheduler.now() - Math.max(0, wallMillis.getAsLong() - wallThen),
                invariants::read);
    }

    /** @param toNodeTime converts the time of a write, by the wall clock */
    private static Contents read(List<byte[]> batches, LongUnaryOperator toNodeTime, Consumer<ByteReader> invariants) {
        Contents all = new Contents(new ArrayList<>(), new ArrayList<>());
        Consumer<ByteReader> parts =
                in -> all.parts.addAll(RoundPart.readAll(in, toNodeTime.applyAsLong(in.fixed64())));
        Consumer<ByteReader> passes = in -> all.passes.addAll(in.list(Pass::read));
        DurableLog.replay(batches, (in, tag) -> {
            switch (tag) {
                case PARTS -> parts.accept(in);
                case PASSES -> passes.accept(in);
                case FORMAT_1_INVARIANTS -> invariants.accept(in);
                case DurableLog.FORMAT_1_BATCH ->
                    parts.andThen(passes).andThen(invariants).accept(in);
                default -> throw new MalformedException("it has a record of an unknown kind");
            }
        });
        return all;
    }
}
