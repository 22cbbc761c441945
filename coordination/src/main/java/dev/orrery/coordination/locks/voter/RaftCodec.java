package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.coordination.locks.wire.LockOperation;
import io.microraft.MembershipChangeMode;
import io.microraft.RaftEndpoint;
import io.microraft.model.RaftModelFactory;
import io.microraft.model.groupop.UpdateRaftGroupMembersOp;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.message.AppendEntriesFailureResponse;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.AppendEntriesSuccessResponse;
import io.microraft.model.message.InstallSnapshotRequest;
import io.microraft.model.message.InstallSnapshotResponse;
import io.microraft.model.message.PreVoteRequest;
import io.microraft.model.message.PreVoteResponse;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteRequest;
import io.microraft.model.message.VoteResponse;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Raft's messages and log entries as bytes. Leadership is never handed over, and nothing is read outside the log. */
final class RaftCodec {
    static final RaftModelFactory MODELS = new OddGroups();
    static final String GROUP = "locks";

    private static final int APPEND = 0;
    private static final int APPENDED = 1;
    private static final int NOT_APPENDED = 2;
    private static final int INSTALL = 3;
    private static final int WANT_CHUNK = 4;
    private static final int PRE_VOTE = 5;
    private static final int PRE_VOTED = 6;
    private static final int VOTE = 7;
    private static final int VOTED = 8;

    private RaftCodec() {}

    static void write(RaftMessage message, ByteWriter out) {
        out.varint(message.getTerm());
        if (message instanceof AppendEntriesRequest m) {
            out.u8(APPEND).varint(m.getPreviousLogTerm()).varint(m.getPreviousLogIndex());
            out.varint(m.getCommitIndex()).varint(m.getFlowControlSequenceNumber());
            out.list(m.getLogEntries(), RaftCodec::writeEntry);
        } else if (message instanceof AppendEntriesSuccessResponse m) {
            out.u8(APPENDED).varint(m.getLastLogIndex()).varint(m.getFlowControlSequenceNumber());
        } else if (message instanceof AppendEntriesFailureResponse m) {
            out.u8(NOT_APPENDED).varint(m.getExpectedNextIndex()).varint(m.getFlowControlSequenceNumber());
        } else if (message instanceof InstallSnapshotRequest m) {
            writeInstall(m, out.u8(INSTALL));
        } else if (message instanceof InstallSnapshotResponse m) {
            out.u8(WANT_CHUNK).varint(m.getSnapshotIndex()).varint(m.getRequestedSnapshotChunkIndex());
            out.varint(m.getFlowControlSequenceNumber());
        } else if (message instanceof PreVoteRequest m) {
            out.u8(PRE_VOTE).varint(m.getLastLogTerm()).varint(m.getLastLogIndex());
        } else if (message instanceof PreVoteResponse m) {
            out.u8(PRE_VOTED).bool(m.isGranted());
        } else if (message instanceof VoteRequest m) {
            out.u8(VOTE).varint(m.getLastLogTerm()).varint(m.getLastLogIndex()).bool(m.isSticky());
        } else {
            out.u8(VOTED).bool(((VoteResponse) message).isGranted());
        }
    }

    /** Null for a kind of message that this version does not know, which then counts as lost. */
    static @Nullable RaftMessage read(MemberId sender, ByteReader in) {
        int term = number(in);
        int type = in.u8();
        return switch (type) {
            case APPEND ->
                MODELS.createAppendEntriesRequestBuilder()
                        .setGroupId(GROUP)
                        .setSender(sender)
                        .setTerm(term)
                        .setPreviousLogTerm(number(in))
                        .setPreviousLogIndex(in.varint())
                        .setCommitIndex(in.varint())
                        .setFlowControlSequenceNumber(in.varint())
                        .setLogEntries(in.list(RaftCodec::readEntry))
                        .build();
            case APPENDED ->
                MODELS.createAppendEntriesSuccessResponseBuilder()
                        .setGroupId(GROUP)
                        .setSender(sender)
                        .setTerm(term)
                        .setLastLogIndex(in.varint())
                        .setFlowControlSequenceNumber(in.varint())
                        .build();
            case NOT_APPENDED -> notAppended(sender, term, in.varint(), in.varint());
            case INSTALL -> readInstall(sender, term, in);
            case WANT_CHUNK ->
                MODELS.createInstallSnapshotResponseBuilder()
                        .setGroupId(GROUP)
                        .setSender(sender)
                        .setTerm(term)
                        .setSnapshotIndex(in.varint())
                        .setRequestedSnapshotChunkIndex(number(in))
                        .setFlowControlSequenceNumber(in.varint())
                        .build();
            default -> readBallot(type, sender, term, in);
        };
    }

    static RaftMessage notAppended(RaftEndpoint sender, int term, long expectedIndex, long sequence) {
        return MODELS.createAppendEntriesFailureResponseBuilder()
                .setGroupId(GROUP)
                .setSender(sender)
                .setTerm(term)
                .setExpectedNextIndex(expectedIndex)
                .setFlowControlSequenceNumber(sequence)
                .build();
    }

    /** A request for a vote from an empty log, which only an empty log grants, but from which any learns the term. */
    static RaftMessage newsOfTerm(RaftEndpoint sender, int term) {
        return MODELS.createVoteRequestBuilder()
                .setGroupId(GROUP)
                .setSender(sender)
                .setTerm(term)
                .setLastLogTerm(0)
                .setLastLogIndex(0)
                .setSticky(true)
                .build();
    }

    static void writeEntry(LogEntry entry, ByteWriter out) {
        out.varint(entry.getIndex()).varint(entry.getTerm());
        if (entry.getOperation() instanceof UpdateRaftGroupMembersOp change) {
            MemberId.writeAll(change.getMembers(), out.bool(true));
            MemberId.writeAll(change.getVotingMembers(), out);
            MemberId.write(change.getEndpoint(), out);
            out.bool(change.getMode() == MembershipChangeMode.REMOVE_MEMBER);
        } else {
            ((LockOperation) entry.getOperation()).write(out.bool(false));
        }
    }

    static LogEntry readEntry(ByteReader in) {
        return MODELS.createLogEntryBuilder()
                .setIndex(in.varint())
                .setTerm(number(in))
                .setOperation(in.bool() ? readChange(in) : LockOperation.readLogged(in))
                .build();
    }

    static void writeChunk(SnapshotChunk chunk, ByteWriter out) {
        out.varint(chunk.getIndex()).varint(chunk.getTerm());
        out.varint(chunk.getSnapshotChunkIndex()).varint(chunk.getSnapshotChunkCount());
        writeMembers(chunk.getGroupMembersView(), out.bytes((byte[]) chunk.getOperation()));
    }

    static SnapshotChunk readChunk(ByteReader in) {
        return MODELS.createSnapshotChunkBuilder()
                .setIndex(in.varint())
                .setTerm(number(in))
                .setSnapshotChunkIndex(number(in))
                .setSnapshotChunkCount(number(in))
                .setOperation(in.bytes())
                .setGroupMembersView(readMembers(in))
                .build();
    }

    static RaftGroupMembersView members(long index, List<RaftEndpoint> all, List<RaftEndpoint> voting) {
        return MODELS.createRaftGroupMembersViewBuilder()
                .setLogIndex(index)
                .setMembers(OddGroups.padded(all))
                .setVotingMembers(OddGroups.padded(voting))
                .build();
    }

    static int number(ByteReader in) {
        return in.upTo(Integer.MAX_VALUE);
    }

    private static @Nullable RaftMessage readBallot(int type, MemberId sender, int term, ByteReader in) {
        return switch (type) {
            case PRE_VOTE ->
                MODELS.createPreVoteRequestBuilder()
                        .setGroupId(GROUP)
                        .setSender(sender)
                        .setTerm(term)
                        .setLastLogTerm(number(in))
                        .setLastLogIndex(in.varint())
                        .build();
            case PRE_VOTED ->
                MODELS.createPreVoteResponseBuilder()
                        .setGroupId(GROUP)
                        .setSender(sender)
                        .setTerm(term)
                        .setGranted(in.bool())
                        .build();
            case VOTE ->
                MODELS.createVoteRequestBuilder()
                        .setGroupId(GROUP)
                        .setSender(sender)
                        .setTerm(term)
                        .setLastLogTerm(number(in))
                        .setLastLogIndex(in.varint())
                        .setSticky(in.bool())
                        .build();
            case VOTED ->
                MODELS.createVoteResponseBuilder()
                        .setGroupId(GROUP)
                        .setSender(sender)
                        .setTerm(term)
                        .setGranted(in.bool())
                        .build();
            default -> null;
        };
    }

    private static void writeInstall(InstallSnapshotRequest m, ByteWriter out) {
        out.bool(m.isSenderLeader()).varint(m.getSnapshotTerm()).varint(m.getSnapshotIndex());
        out.varint(m.getTotalSnapshotChunkCount()).varint(m.getFlowControlSequenceNumber());
        writeMembers(m.getGroupMembersView(), out.list(m.getSnapshottedMembers(), MemberId::write));
        SnapshotChunk chunk = m.getSnapshotChunk();
        out.bool(chunk != null);
        if (chunk != null) {
            writeChunk(chunk, out);
        }
    }

    private static RaftMessage readInstall(MemberId sender, int term, ByteReader in) {
        return MODELS.createInstallSnapshotRequestBuilder()
                .setGroupId(GROUP)
                .setSender(sender)
                .setTerm(term)
                .setSenderLeader(in.bool())
                .setSnapshotTerm(number(in))
                .setSnapshotIndex(in.varint())
                .setTotalSnapshotChunkCount(number(in))
                .setFlowControlSequenceNumber(in.varint())
                .setSnapshottedMembers(MemberId.readAll(in))
                .setGroupMembersView(readMembers(in))
                .setSnapshotChunk(in.bool() ? readChunk(in) : null)
                .build();
    }

    private static UpdateRaftGroupMembersOp readChange(ByteReader in) {
        return MODELS.createUpdateRaftGroupMembersOpBuilder()
                .setMembers(MemberId.readAll(in))
                .setVotingMembers(MemberId.readAll(in))
                .setEndpoint(MemberId.read(in))
                .setMode(
                        in.bool()
                                ? MembershipChangeMode.REMOVE_MEMBER
                                : MembershipChangeMode.ADD_OR_PROMOTE_TO_FOLLOWER)
                .build();
    }

    private static void writeMembers(RaftGroupMembersView view, ByteWriter out) {
        MemberId.writeAll(view.getMembers(), out.varint(view.getLogIndex()));
        MemberId.writeAll(view.getVotingMembers(), out);
    }

    private static RaftGroupMembersView readMembers(ByteReader in) {
        return members(in.varint(), MemberId.readAll(in), MemberId.readAll(in));
    }
}
