package dev.orrery.coordination.locks.voter;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.DurableLog;
import io.microraft.RaftEndpoint;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.persistence.RaftEndpointPersistentState;
import io.microraft.model.persistence.RaftTermPersistentState;
import io.microraft.persistence.RaftStore;
import io.microraft.persistence.RestoredRaftState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All that a voter must remember across a restart: Raft's term, vote, entries and snapshot, and its own identity.
 *
 * <p>Raft expects a flush to block, but the node's thread must not. So a flush returns at once, and whatever the voter
 * says afterward waits {@linkplain #whenDurable here} until the disk has caught up. To everyone else that looks the same
 * as a flush that blocked. The log is compacted whenever Raft takes a snapshot.
 */
final class Journal implements RaftStore, DurableLog.State {
    private static final int MEMBER = 0;
    private static final int BOOTSTRAP = 1;
    private static final int VOTING = 2;
    private static final int TERM = 3;
    private static final int ENTRY = 4;
    private static final int TRUNCATE = 5;
    private static final int SNAPSHOT = 6;
    private static final int RUNS = 7;
    private static final int COPIED = 8;

    private final DurableLog log;
    private final Consumer<String> onFailure;
    private final List<LogEntry> entries = new ArrayList<>();
    private final NavigableMap<Long, NavigableMap<Integer, SnapshotChunk>> arriving = new TreeMap<>();

    private final LogRuns runs = new LogRuns();
    private final Time time;
    private final long[] recentSyncMillis = new long[3];
    private long writeBeganAtMillis;
    private MemberId member;
    private @Nullable BootstrapConfig bootstrap;
    private boolean voting;
    private boolean copied;
    private int term;
    private @Nullable RaftEndpoint votedFor;
    private List<SnapshotChunk> snapshot = List.of();

    /**
     * Reads the batches that a disk holds. With none, the first write replaces whatever is on it.
     *
     * @param fresh used only if the batches have no member id
     * @param onFailure hears why a write failed, after which the journal is closed
     */
    Journal(Scheduler scheduler, Disk disk, List<byte[]> batches, MemberId fresh, Consumer<String> onFailure) {
        this.time = scheduler.time();
        this.member = fresh;
        this.onFailure = onFailure;
        DurableLog.replay(batches, this::replay);
        runs.begin(fresh.id());
        // What was read may not have been durable, so it is written again before the voter says anything.
        log = new DurableLog(scheduler, disk, this);
        log.compact();
        log.flush();
    }

    LogRuns runs() {
        return runs;
    }

    /** Whether the log is known to be a copy, and is still in {@link Quarantine}. */
    boolean isCopied() {
        return copied;
    }

    void copied(boolean value) {
        copied = value;
        log.append(COPIED).bool(value);
        flush();
    }

    /** Drops all that waits, and calls back once no write is under way, so that another journal can have the disk. */
    void close(Runnable done) {
        log.close(done);
    }

    MemberId member() {
        return member;
    }

    @Nullable
    BootstrapConfig bootstrap() {
        return bootstrap;
    }

    boolean isVoting() {
        return voting;
    }

    int term() {
        return term;
    }

    /** If it stands for election, how many terms before this one had no leader. Every leader writes an entry. */
    int countFailedElections() {
        return member.equals(votedFor) ? Math.max(0, term - end().term() - 1) : 0;
    }

    /** How long the disk takes: the median of the last three writes, so that one pause does not count. */
    long syncMillis() {
        long[] sorted = recentSyncMillis.clone();
        Arrays.sort(sorted);
        return sorted[sorted.length / 2];
    }

    LogEnd end() {
        if (entries.isEmpty()) {
            return snapshot.isEmpty()
                    ? LogEnd.EMPTY
                    : new LogEnd(snapshot.get(0).getTerm(), snapshotIndex());
        }
        LogEntry last = entries.get(entries.size() - 1);
        return new LogEnd(last.getTerm(), last.getIndex());
    }

    void adopt(BootstrapConfig adopted) {
        bootstrap = adopted;
        voting = adopted.founders().contains(member);
        log.compact();
        flush();
    }

    RestoredRaftState restored() {
        List<RaftEndpoint> founders = requireNonNull(bootstrap).founders();
        return new RestoredRaftState(
                RaftCodec.MODELS
                        .createRaftEndpointPersistentStateBuilder()
                        .setLocalEndpoint(member)
                        .setVoting(voting)
                        .build(),
                RaftCodec.members(0, founders, founders),
                RaftCodec.MODELS
                        .createRaftTermPersistentStateBuilder()
                        .setTerm(term)
                        .setVotedFor(votedFor)
                        .build(),
                snapshot.isEmpty()
                        ? null
                        : RaftCodec.MODELS
                                .createSnapshotEntryBuilder()
                                .setIndex(snapshotIndex())
                                .setTerm(snapshot.get(0).getTerm())
                                .setGroupMembersView(snapshot.get(0).getGroupMembersView())
                                .setSnapshotChunks(snapshot)
                                .build(),
                List.copyOf(entries));
    }

    /** Runs the action once all that has been flushed so far is on the disk. After a failed write, that is never. */
    void whenDurable(Runnable action) {
        log.whenDurable(error -> action.run());
    }

    @Override
    public Disk.Batch snapshot() {
        writeBeganAtMillis = time.now();
        ByteWriter out = new ByteWriter();
        MemberId.write(member, out.u8(MEMBER));
        if (bootstrap != null) {
            bootstrap.write(out.u8(BOOTSTRAP));
        }
        writeTerm(out.u8(COPIED).bool(copied).u8(VOTING).bool(voting).u8(TERM));
        out.u8(SNAPSHOT).list(snapshot, RaftCodec::writeChunk);
        entries.forEach(entry -> RaftCodec.writeEntry(entry, out.u8(ENTRY)));
        runs.write(out.u8(RUNS), true);
        return Disk.Batch.of(out.toByteArray());
    }

    @Override
    public void endBatch(ByteWriter batch) {
        writeBeganAtMillis = time.now();
        runs.write(batch.u8(RUNS), false);
    }

    @Override
    public void written(@Nullable String error) {
        if (error == null) {
            runs.wrote();
            recentSyncMillis[(int) (runs.latest().writes() % recentSyncMillis.length)] = time.since(writeBeganAtMillis);
        } else {
            log.close(() -> {});
            onFailure.accept(error);
        }
    }

    @Override
    public void flush() {
        log.flush();
    }

    @Override
    public void persistAndFlushLocalEndpoint(RaftEndpointPersistentState state) {
        voting = state.isVoting();
        log.append(VOTING).bool(voting);
        flush();
    }

    @Override
    public void persistAndFlushInitialGroupMembers(RaftGroupMembersView members) {
        // They are the founders in the bootstrap config.
        flush();
    }

    @Override
    public void persistAndFlushTerm(RaftTermPersistentState state) {
        term = state.getTerm();
        votedFor = state.getVotedFor();
        writeTerm(log.append(TERM));
        flush();
    }

    @Override
    public void persistLogEntries(List<LogEntry> added) {
        entries.addAll(added);
        added.forEach(entry -> RaftCodec.writeEntry(entry, log.append(ENTRY)));
    }

    @Override
    public void truncateLogEntriesFrom(long index) {
        dropFrom(index);
        log.append(TRUNCATE).varint(index);
    }

    /** A snapshot is of use only whole, so its chunks wait in memory for the last. */
    @Override
    public void persistSnapshotChunk(SnapshotChunk chunk) {
        long index = chunk.getIndex();
        if (index <= snapshotIndex()) {
            return;
        }
        Map<Integer, SnapshotChunk> chunks = arriving.computeIfAbsent(index, unused -> new TreeMap<>());
        chunks.put(chunk.getSnapshotChunkIndex(), chunk);
        if (chunks.size() == chunk.getSnapshotChunkCount()) {
            snapshot = List.copyOf(chunks.values());
            arriving.headMap(index, true).clear();
            entries.removeIf(entry -> entry.getIndex() <= index);
            log.compact();
        }
    }

    @Override
    public void truncateLogEntriesUntil(long index) {
        // They went when the snapshot that covers them came.
    }

    @Override
    public void deleteSnapshotChunks(long index, int count) {
        arriving.remove(index);
    }

    private long snapshotIndex() {
        return snapshot.isEmpty() ? 0 : snapshot.get(0).getIndex();
    }

    private void dropFrom(long index) {
        entries.removeIf(entry -> entry.getIndex() >= index);
    }

    private void writeTerm(ByteWriter out) {
        out.varint(term).bool(votedFor != null);
        if (votedFor != null) {
            MemberId.write(votedFor, out);
        }
    }

    private void replay(ByteReader in, int tag) {
        switch (tag) {
            case MEMBER -> member = MemberId.read(in);
            case BOOTSTRAP -> bootstrap = BootstrapConfig.read(in);
            case VOTING -> voting = in.bool();
            case TERM -> {
                term = RaftCodec.number(in);
                votedFor = in.bool() ? MemberId.read(in) : null;
            }
            case ENTRY -> entries.add(RaftCodec.readEntry(in));
            case TRUNCATE -> dropFrom(in.varint());
            case SNAPSHOT -> snapshot = in.list(RaftCodec::readChunk);
            case RUNS -> runs.replay(in);
            case COPIED -> copied = in.bool();
            case DurableLog.FORMAT_1_BATCH -> {
                // The same records follow.
            }
            default -> throw new MalformedException("unknown record in a voter's log");
        }
    }
}
