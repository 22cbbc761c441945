package dev.orrery.coordination.polls;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import dev.orrery.protocol.services.Broadcast;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.RpcCall;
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

/** Keeps this host's ledger copied onward: to the hub, or from the hub to its nearest and farthest peers. */
final class Replicator {
    private static final Rpc.Method COPY = new Rpc.Method("copy ballots", Rpc.Mode.IDEMPOTENT);
    private static final int MAX_BATCH_BYTES = 128 << 10;
    private static final long RETRY_MILLIS = 2_000;

    /** How far a keeper may fall behind, as one with a full disk does, before it is owed the ledger and not its history. */
    private static final int MAX_LAG = 4_096;

    private static final int MAX_PROMISES = 65_536;
    private static final long RELIED_ON_MILLIS = 600_000;

    private final Platform platform;
    private final Rpc rpc;
    private final BallotStore ballotStore;
    private final Map<String, Keeper> keepers = new TreeMap<>();
    private Runnable onChange = () -> {};
    private long lastKeepAt = Time.LONG_AGO;

    Replicator(Platform platform, BallotStore ballotStore, SignatureVerifier verifier) {
        this.platform = platform;
        this.rpc = platform.services().rpc();
        this.ballotStore = ballotStore;
        rpc.serve(COPY, (sender, in) -> {
            if (!verifier.isSwamped()) {
                keep(sender, in);
            }
        });
        platform.observe(this::appoint);
        ballotStore.listen(this::changed);
    }

    /** Runs the action whenever {@link #runs} or {@link #isReliedOn} may have changed. */
    void onChange(Runnable action) {
        onChange = action;
    }

    /** By keeper, the run that it last answered in. */
    Map<String, Long> runs() {
        Map<String, Long> runs = new TreeMap<>();
        keepers.forEach((host, keeper) -> keeper.run.ifPresent(run -> runs.put(host, run)));
        return runs;
    }

    /** Whether it holds ballots, or was lately sent some that it had no use for. */
    boolean isReliedOn() {
        return ballotStore.size() > 0 || platform.now() - lastKeepAt < RELIED_ON_MILLIS;
    }

    /** If the host is a keeper and turns out to have restarted, it gets the whole ledger again. */
    void askRun(String host) {
        Keeper keeper = keepers.get(host);
        if (keeper != null) {
            keeper.call(List.of(), 0)
                    .deadline(Broadcast.TIMEOUT_MILLIS, () -> {})
                    .sendTo(host);
        }
    }

    /** Calls back once another host has stored all that this one holds now, or the cluster has no other; or never. */
    void whenKept(Runnable done) {
        if (!whenKeptElsewhere(platform.name(), done) && !platform.isCutOff()) {
            done.run();
        }
    }

    /**
     * Calls back, with null, once all that this host holds now is on a disk that is not the given host's: its own, or while
     * that fails a keeper's. If there is no such keeper it calls back with why its own failed.
     */
    void store(String besides, Consumer<@Nullable String> done) {
        ballotStore.store(error -> {
            if (error != null) {
                platform.warn("ballots", "cannot store ballots, and so relies on other hosts' disks: " + error);
            }
            if (error == null
                    || besides.equals(platform.name())
                    || !whenKeptElsewhere(besides, () -> done.accept(null))) {
                done.accept(error);
            }
        });
    }

    /** Returns whether there is a keeper to wait for. */
    private boolean whenKeptElsewhere(String besides, Runnable done) {
        appoint();
        boolean[] called = {false};
        List<Keeper> others = keepers.values().stream()
                .filter(keeper -> !keeper.host.equals(besides))
                .toList();
        others.forEach(keeper -> keeper.whenKept(() -> {
            if (!called[0]) {
                called[0] = true;
                done.run();
            }
        }));
        return !others.isEmpty();
    }

    private void keep(Rpc.Caller caller, ByteReader in) {
        String sender = caller.host();
        Source source = new Source(sender, in.fixed64());
        Consumer<@Nullable String> acknowledge = error -> {
            if (error == null) {
                rpc.reply(caller, out -> out.fixed64(platform.run()));
            }
        };
        ballotStore.admit(Extract.readAll(in, platform.now()), source, () -> store(sender, acknowledge));
        lastKeepAt = platform.now();
        onChange.run();
    }

    private void changed(PollRound round, Extract news, Source source) {
        keepers.values().forEach(keeper -> {
            if (!keeper.host.equals(source.host()) || !keeper.run.equals(OptionalLong.of(source.run()))) {
                keeper.add(news);
            }
        });
        if (keepers.isEmpty()) {
            appoint();
        }
    }

    private void appoint() {
        List<String> wanted = ballotStore.size() == 0 ? List.of() : wanted();
        keepers.values().stream()
                .filter(keeper -> !wanted.contains(keeper.host))
                .forEach(Keeper::cancel);
        keepers.keySet().retainAll(wanted);
        for (String host : wanted) {
            if (!keepers.containsKey(host)) {
                Keeper keeper = new Keeper(host);
                keepers.put(host, keeper);
                keeper.startOver();
            }
        }
    }

    private List<String> wanted() {
        String hub = platform.hub();
        if (!hub.equals(platform.name())) {
            return List.of(hub);
        }
        List<String> peers = platform.peers();
        return peers.isEmpty() ? peers : List.of(peers.get(0), peers.get(peers.size() - 1));
    }

    private final class Keeper {
        private record Promise(long position, Runnable done) {}

        private final String host;
        private final Queue<Extract> unsent = new ArrayDeque<>();
        private final Queue<Promise> promises = new ArrayDeque<>();
        /** The run that has what was acknowledged. Another may have an empty disk. */
        private OptionalLong run = OptionalLong.empty();

        private long maxUnsent;

        private long kept;
        private long added;
        private boolean sending;
        private @Nullable RpcCall inFlight;

        Keeper(String host) {
            this.host = host;
        }

        void add(Extract news) {
            if (unsent.size() >= maxUnsent) {
                startOver();
                return;
            }
            unsent.add(news);
            added++;
            if (!sending) {
                sending = true;
                platform.soon(this::send);
            }
        }

        /** Puts the whole ledger in place of what is unsent. A batch that is on its way then counts for nothing. */
        void startOver() {
            cancel();
            unsent.clear();
            unsent.addAll(ballotStore.extracts());
            maxUnsent = 2L * unsent.size() + MAX_LAG;
            kept = added;
            added += unsent.size();
            for (int left = promises.size(); left > 0; left--) {
                promises.add(new Promise(added, promises.remove().done));
            }
            sending = true;
            platform.soon(this::send);
        }

        void whenKept(Runnable done) {
            if (kept == added) {
                done.run();
            } else {
                promises.add(new Promise(added, done));
            }
            if (promises.size() > MAX_PROMISES) {
                promises.remove();
            }
        }

        void cancel() {
            if (inFlight != null) {
                inFlight.cancel();
            }
        }

        private void send() {
            cancel();
            sending = !unsent.isEmpty() && equals(keepers.get(host));
            if (!sending) {
                return;
            }
            List<Extract> batch = new ArrayList<>();
            ByteWriter measure = new ByteWriter();
            for (Iterator<Extract> next = unsent.iterator(); next.hasNext() && measure.size() < MAX_BATCH_BYTES; ) {
                Extract extract = next.next();
                extract.write(measure, platform.now());
                batch.add(extract);
            }
            inFlight = call(batch, kept + batch.size()).sendUntilEnded(RETRY_MILLIS, () -> host);
        }

        /** @param position how many changes the host has once it has stored the batch */
        RpcCall call(List<Extract> batch, long position) {
            return rpc.call(
                            COPY,
                            () -> Extract.write(batch, new ByteWriter().fixed64(platform.run()), platform.now())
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
            } else if (position > kept) {
                for (; kept < position; kept++) {
                    unsent.remove();
                }
                while (!promises.isEmpty() && promises.element().position <= kept) {
                    promises.remove().done.run();
                }
                send();
            }
        }
    }
}
