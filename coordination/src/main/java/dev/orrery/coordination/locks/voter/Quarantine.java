package dev.orrery.coordination.locks.voter;

import io.microraft.model.message.PreVoteRequest;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteRequest;

/**
 * Limits a voter whose log is {@linkplain Journal#isCopied known to be a copy}, until it is sure to lack nothing.
 *
 * <p>At first it takes no part in Raft, until every other voter has accepted its run. That is not enough, since a leader
 * that crashed may have forgotten the last entries that this voter confirmed. Those entries are still in that leader's
 * log, though. So until its own log is as up to date as the best that the others reported, this voter follows a leader but
 * does not stand for election, and votes only for a candidate whose log is.
 */
final class Quarantine {
    private final Journal journal;
    private LogEnd best = LogEnd.EMPTY;
    private boolean acceptedByAll;

    Quarantine(Journal journal) {
        this.journal = journal;
    }

    /** @param accepted whether every other voter has now accepted this run */
    void heard(LogEnd sendersLog, boolean accepted) {
        if (!acceptedByAll) {
            best = best.isBehind(sendersLog) ? sendersLog : best;
            acceptedByAll = accepted;
        }
        if (journal.isCopied() && acceptedByAll && !journal.end().isBehind(best)) {
            journal.copied(false);
        }
    }

    boolean mayReceive(RaftMessage message) {
        return !journal.isCopied() || (acceptedByAll && !isFromCandidateBehind(message));
    }

    boolean maySend(RaftMessage message) {
        boolean stands = message instanceof PreVoteRequest || message instanceof VoteRequest;
        return !journal.isCopied() || (acceptedByAll && !stands);
    }

    private boolean isFromCandidateBehind(RaftMessage message) {
        if (message instanceof PreVoteRequest request) {
            return new LogEnd(request.getLastLogTerm(), request.getLastLogIndex()).isBehind(best);
        }
        return message instanceof VoteRequest request
                && new LogEnd(request.getLastLogTerm(), request.getLastLogIndex()).isBehind(best);
    }
}
