package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.AckDelay;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Priority;
import dev.orrery.protocol.transport.Transfer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Delivers rows, and keeps track of the peers that they are slow to reach.
 *
 * <p>Pushes must not pile up behind a narrow link, since only the latest version of a row matters. So once a peer has a backlog, it
 * gets no more pushes and is <i>owed</i> instead. When the backlog has gone, gossip brings it what it lacks by then.
 *
 * <p>Such a peer cannot know that its answers are getting old, so it is told in a small LAG message each second.
 */
final class RowSender {
    private static final long MAX_BACKLOG_BYTES = 64 << 10;
    private static final int MAX_BACKLOG_MESSAGES = 64;
    private static final int WARN_AFTER_PERIODS = 10;

    /** @param newsAt since when the peer has lacked what it holds */
    private record Sending(Transfer transfer, long newsAt, int bytes, boolean isPush) {}

    /** What one peer has yet to get. */
    private static final class Backlog {
        final List<Sending> open = new ArrayList<>(1);
        long owedSince = Time.NEVER;
        long remindedAt = Time.LONG_AGO;
        boolean warned;

        long since() {
            return open.stream().mapToLong(Sending::newsAt).reduce(owedSince, Math::min);
        }

        boolean isFull() {
            return open.size() >= MAX_BACKLOG_MESSAGES
                    || (open.size() > 1
                            && open.stream().mapToLong(Sending::bytes).sum() > MAX_BACKLOG_BYTES);
        }
    }

    private final NodeContext context;
    private final ZoneTiming timing;
    private final Consumer<Address> compare;
    private final Task task;
    private final Map<Address, Backlog> backlogs = new LinkedHashMap<>(2);

    /** @param compare has a peer compare its tables with this host's */
    RowSender(NodeContext context, ZoneTiming timing, Lifecycle lifecycle, Consumer<Address> compare) {
        this.context = context;
        this.timing = timing;
        this.compare = compare;
        this.task = lifecycle.whileMember(TurnStep.GOSSIP, this::remindAll);
    }

    /** @param evicts whether it has a row that counts hosts as failed */
    void push(Address to, byte[] message, AckDelay ackDelay, boolean evicts) {
        Backlog backlog = backlogs.get(to);
        if (backlog != null && backlog.isFull()) {
            backlog.owedSince = Math.min(backlog.owedSince, context.now());
        } else if (evicts) {
            withdrawUnlessAnswered(to, deliver(to, message, context.now(), true));
        } else {
            deliver(to, message, context.now(), true).ackDelay(ackDelay);
        }
    }

    /** @param complete whether they are all that the peer lacks, by its own digest */
    void send(Address to, byte[] message, boolean complete) {
        Backlog backlog = backlogs.get(to);
        long newsAt = context.now();
        if (complete && backlog != null) {
            newsAt = Math.min(newsAt, backlog.owedSince);
            backlog.owedSince = Time.NEVER;
        }
        deliver(to, message, newsAt, false);
    }

    /** Whether rows that are on their way would make a comparison with the peer out of date, and its answer a copy. */
    boolean isCatchingUp(Address peer) {
        Backlog backlog = backlogs.get(peer);
        return context.transport.sendingTo(peer)
                || (backlog != null && backlog.open.stream().anyMatch(sending -> !sending.isPush));
    }

    /** The peer's tables were found to match this host's. */
    void inSync(Address peer) {
        Backlog backlog = backlogs.remove(peer);
        if (backlog != null && !backlog.open.isEmpty()) {
            backlog.owedSince = Time.NEVER;
            backlogs.put(peer, backlog);
        }
    }

    /** The peers that answer, but have lacked rows for a failure timeout, each with for how long. */
    Map<Address, Long> stuck() {
        Map<Address, Long> stuck = new LinkedHashMap<>();
        backlogs.forEach((peer, backlog) -> {
            long lagMillis = context.time.since(backlog.since());
            if (lagMillis >= context.config.failureTimeoutMillis()
                    && context.transport.acknowledgedAt(peer) > backlog.since()) {
                stuck.put(peer, lagMillis);
            }
        });
        return stuck;
    }

    private Transfer deliver(Address to, byte[] message, long newsAt, boolean isPush) {
        Backlog backlog = backlogs.computeIfAbsent(to, unused -> new Backlog());
        Transfer transfer = context.transport
                .deliver(to, message, Priority.STATE)
                .idempotent()
                .onReceived(() -> ended(to, backlog))
                .onFailed(failure -> {
                    backlog.owedSince = Math.min(backlog.owedSince, newsAt);
                    ended(to, backlog);
                });
        backlog.open.add(new Sending(transfer, newsAt, message.length, isPush));
        task.wakeAt(newsAt + timing.slowRetryMillis());
        return transfer;
    }

    /**
     * A push is believed because it is fresh. A silent peer may be beyond a partition, with the very hosts that were evicted, so it
     * must not get the push when that heals. It gets the rows by gossip, which those hosts can refute.
     */
    private void withdrawUnlessAnswered(Address peer, Transfer push) {
        long sentAt = context.now();
        context.scheduler.after(timing.toward(peer, context).replyMillis(), () -> {
            if (push.isOpen() && context.transport.acknowledgedAt(peer) < sentAt) {
                push.deadline(context.now());
            }
        });
    }

    private void ended(Address to, Backlog backlog) {
        backlog.open.removeIf(sending -> !sending.transfer.isOpen());
        if (backlog.open.isEmpty() && backlog.owedSince == Time.NEVER) {
            backlogs.remove(to, backlog);
        } else {
            backlogs.putIfAbsent(to, backlog);
            task.wakeAt(backlog.open.isEmpty() ? Time.LONG_AGO : Time.NEVER);
        }
    }

    private long remindAll() {
        long period = timing.slowRetryMillis();
        backlogs.entrySet()
                .removeIf(entry -> entry.getValue().open.isEmpty() && isGone(entry.getKey(), entry.getValue()));
        long dueAt = Time.NEVER;
        for (Map.Entry<Address, Backlog> entry : List.copyOf(backlogs.entrySet())) {
            Backlog backlog = entry.getValue();
            long remindAt = backlog.open.isEmpty()
                    ? backlog.remindedAt + period / 2
                    : Math.max(backlog.since() + period, backlog.remindedAt + period / 2);
            if (context.now() >= remindAt) {
                remind(entry.getKey(), backlog);
                remindAt = context.now() + period / 2;
            }
            dueAt = Math.min(dueAt, remindAt);
        }
        return dueAt;
    }

    private boolean isGone(Address peer, Backlog backlog) {
        long heardAt = Math.max(backlog.owedSince, context.transport.acknowledgedAt(peer));
        return context.time.since(heardAt) >= context.transport.giveUpMillis;
    }

    private void remind(Address peer, Backlog backlog) {
        backlog.remindedAt = context.now();
        long lagMillis = context.time.since(backlog.since());
        boolean answers = context.transport.acknowledgedAt(peer) > backlog.since();
        // A peer that gets no large packet acknowledges nothing, and only a ping shows that it is still there.
        if (backlog.open.isEmpty()
                || !answers
                || context.time.since(context.transport.acknowledgedAt(peer)) >= timing.slowRetryMillis()) {
            compare.accept(peer);
        }
        // A peer that is only paused gets the rows as soon as it wakes, and must not take itself for behind.
        if (answers && lagMillis >= timing.slowRetryMillis()) {
            context.transport.send(peer, Lag.ofRowsFromSender(context, lagMillis));
        }
        if (answers && !backlog.warned && lagMillis >= WARN_AFTER_PERIODS * timing.slowRetryMillis()) {
            backlog.warned = true;
            context.log.warn(
                    "stuck",
                    "rows for " + peer + " have been on their way for " + lagMillis / 1000
                            + " s, so its answers are old: the link is too narrow for them, or drops large packets (`orrery doctor` tells)");
        }
    }
}
