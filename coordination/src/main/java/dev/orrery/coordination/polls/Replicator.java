package dev.orrery.coordination.polls;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeLog;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.RpcCall;
import dev.orrery.protocol.services.ServiceTiming;
import dev.orrery.protocol.services.Services;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies this host's ballots to its backups. The hub's backups are its nearest and farthest peers; any other host's is
 * the hub.
 */
final class Replicator {
    private static final Rpc.Method COPY = new Rpc.Method("copy ballots", Rpc.Mode.IDEMPOTENT);
    private static final int MAX_BATCH_BYTES = 128 << 10;

    /**
     * How far a backup may fall behind, as one with a full disk does, before it is sent the whole store instead of each
     * change.
     */
    private static final int MAX_LAG = 4_096;

    private static final int MAX_CALLBACKS = 65_536;

    private final Scheduler scheduler;
    private final Membership membership;
    private final NodeLog log;
    private final Rpc rpc;
    private final BallotStore ballotStore;
    private final Map<String, Backup> backups = new TreeMap<>();
    private Runnable onChange = () -> {};
    private long lastCopyAt = Time.LONG_AGO;

    Replicator(Services services, BallotStore ballotStore, SignatureVerifier verifier) {
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.log = services.log();
        this.rpc = services.rpc();
        this.ballotStore = ballotStore;
        rpc.serve(COPY, (sender, in) -> {
            if (!ballotStore.hasRoomForCopies()) {
                log.warn("ballot memory", "has too little memory to keep copies of " + sender.host() + "'s ballots");
            } else if (!verifier.isOverloaded()) {
                receiveCopy(sender, in);
            }
        });
        membership.onChange(this::chooseBackups);
        ballotStore.listen(this::changed);
    }

    /** Runs the action whenever {@link #runs} or {@link #isReliedOn} may have changed. */
    void onChange(Runnable action) {
        onChange = action;
    }

    /** For each backup, the run in which it last answered. */
    Map<String, Long> runs() {
        Map<String, Long> runs = new TreeMap<>();
        backups.forEach((host, backup) -> backup.run.ifPresent(run -> runs.put(host, run)));
        return runs;
    }

    /** Whether it holds ballots, or was lately sent some that it had no use for. */
    boolean isReliedOn() {
        return ballotStore.size() > 0 || scheduler.now() - lastCopyAt < 10 * ServiceTiming.MEMORY_MILLIS;
    }

    /** Asks a backup which run it is in. If it has restarted, it gets the whole store again. */
    void askRun(String host) {
        Backup backup = backups.get(host);
        if (backup != null) {
            backup.call(List.of(), 0)
                    .deadline(membership.timing().gossipMillis(), () -> {})
                    .sendTo(host);
        }
    }

    /**
     * Calls back once another host has stored all that this one holds now, or at once if the cluster has no other. It
     * may never call back.
     */
    void whenCopied(Runnable done) {
        if (!whenCopiedElsewhere(membership.self(), done) && !membership.isIsolated()) {
            done.run();
        }
    }

    /**
     * Calls back, with null, once all that this host holds now is on a disk that is not the given host's: its own, or while
     * that fails a backup's. If there is no such backup it calls back with why its own failed.
     */
    void store(String besides, Consumer<@Nullable String> done) {
        ballotStore.store(error -> {
            if (error != null) {
                log.warn("ballots", "cannot store ballots, and so relies on other hosts' disks: " + error);
            }
            if (error == null
                    || besides.equals(membership.self())
                    || !whenCopiedElsewhere(besides, () -> done.accept(null))) {
                done.accept(error);
            }
        });
    }

    /** Returns whether there is a backup to wait for. */
    private boolean whenCopiedElsewhere(String besides, Runnable done) {
        chooseBackups();
        boolean[] called = {false};
        List<Backup> others = backups.values().stream()
                .filter(backup -> !backup.host.equals(besides))
                .toList();
        others.forEach(backup -> backup.whenCopied(() -> {
            if (!called[0]) {
                called[0] = true;
                done.run();
            }
        }));
        return !others.isEmpty();
    }

    private void receiveCopy(Rpc.Caller caller, ByteReader in) {
        String sender = caller.host();
        HostRun source = new HostRun(sender, in.fixed64());
        Consumer<@Nullable String> acknowledge = error -> {
            if (error == null) {
                rpc.reply(caller, out -> out.fixed64(membership.run()));
            }
        };
        ballotStore.admit(RoundPart.readAll(in, scheduler.now()), source, () -> store(sender, acknowledge));
        lastCopyAt = scheduler.now();
        onChange.run();
    }

    private void changed(PollRound round, RoundPart news, HostRun source) {
        backups.values().forEach(backup -> {
            if (!backup.host.equals(source.host()) || !backup.run.equals(OptionalLong.of(source.run()))) {
                backup.add(news);
            }
        });
        if (backups.isEmpty()) {
            chooseBackups();
        }
    }

    private void chooseBackups() {
        List<String> wanted = ballotStore.size() == 0 ? List.of() : wanted();
        backups.values().stream()
                .filter(backup -> !wanted.contains(backup.host))
                .forEach(Backup::cancel);
        backups.keySet().retainAll(wanted);
        for (String host : wanted) {
            if (!backups.containsKey(host)) {
                Backup backup = new Backup(host);
                backups.put(host, backup);
                backup.startOver();
            }
        }
    }

    private List<String> wanted() {
        String hub = membership.hub();
        if (!hub.equals(membership.self())) {
            return List.of(hub);
        }
        List<String> peers = membership.peers();
        return peers.isEmpty() ? peers : List.of(peers.get(0), peers.get(peers.size() - 1));
    }

    /** One host that gets this host's changes, a batch at a time. Changes are numbered in the order of their adding. */
    private final class Backup {
        private record Callback(long position, Runnable done) {}

        private final String host;
        private final Queue<RoundPart> unsent = new ArrayDeque<>();
        private final Queue<Callback> callbacks = new ArrayDeque<>();
        /** The run that has what was acknowledged. Another may have an empty disk. */
        private OptionalLong run = OptionalLong.empty();

        private long maxUnsent;

        private long acknowledged;
        private long added;
        private boolean sending;
        private @Nullable RpcCall inFlight;

        Backup(String host) {
            this.host = host;
        }

        void add(RoundPart news) {
            if (unsent.size() >= maxUnsent) {
                startOver();
                return;
            }
            unsent.add(news);
            added++;
            if (!sending) {
                sending = true;
                scheduler.soon(this::send);
            }
        }

        /** Queues the whole store in place of the unsent changes, and gives up on the batch that is on its way. */
        void startOver() {
            cancel();
            unsent.clear();
            unsent.addAll(ballotStore.parts());
            maxUnsent = 2L * unsent.size() + MAX_LAG;
            acknowledged = added;
            added += unsent.size();
            for (int left = callbacks.size(); left > 0; left--) {
                callbacks.add(new Callback(added, callbacks.remove().done));
            }
            sending = true;
            scheduler.soon(this::send);
        }

        void whenCopied(Runnable done) {
            if (acknowledged == added) {
                done.run();
            } else {
                callbacks.add(new Callback(added, done));
            }
            if (callbacks.size() > MAX_CALLBACKS) {
                callbacks.remove();
            }
        }

        void cancel() {
            if (inFlight != null) {
                inFlight.cancel();
            }
        }

        private void send() {
            cancel();
            sending = !unsent.isEmpty() && equals(backups.get(host));
            if (!sending) {
                return;
            }
            List<RoundPart> batch = new ArrayList<>();
            ByteWriter measure = new ByteWriter();
            for (Iterator<RoundPart> next = unsent.iterator(); next.hasNext() && measure.size() < MAX_BATCH_BYTES; ) {
                RoundPart part = next.next();
                part.write(measure, scheduler.now());
                batch.add(part);
            }
            inFlight = call(batch, acknowledged + batch.size()).sendUntilEnded(() -> host);
        }

        /** @param position how many changes the host has once it has stored the batch */
        RpcCall call(List<RoundPart> batch, long position) {
            return rpc.call(
                            COPY,
                            () -> RoundPart.write(batch, new ByteWriter().fixed64(membership.run()), scheduler.now())
                                    .toByteArray())
                    .onReply((sender, in) -> acknowledge(position, in.fixed64()));
        }

        private void acknowledge(long position, long byRun) {
            boolean restarted = run.isPresent() && run.getAsLong() != byRun;
            if (restarted || run.isEmpty()) {
                run = OptionalLong.of(byRun);
                onChange.run();
            }
            if (restarted) {
                startOver();
            } else if (position > acknowledged) {
                for (; acknowledged < position; acknowledged++) {
                    unsent.remove();
                }
                while (!callbacks.isEmpty() && callbacks.element().position <= acknowledged) {
                    callbacks.remove().done.run();
                }
                send();
            }
        }
    }
}
