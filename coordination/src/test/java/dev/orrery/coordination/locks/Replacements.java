package dev.orrery.coordination.locks;

import dev.orrery.coordination.locks.voter.Logs;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The operator of a {@link Storm}, who replaces one voter at a time, so that a majority of the logs remains. Faults may
 * cut a replacement short at any step, and it is then asked for again.
 */
final class Replacements {
    private static final int MAX_NEW_HOSTS = 3;

    private record Pending(LockFleet.Host old, LockFleet.Host successor) {}

    int completed;
    int restored;

    private final LockFleet fleet;
    private final Consumer<LockFleet.Host> start;
    private final LockFleet.Host asker;
    private int newHosts;
    private Pending pending;
    private CompletableFuture<Void> request;
    private int askedInLife;
    private LockFleet.Host copied;
    private List<byte[]> copy;

    /** A ring has no room for another host. */
    Replacements(LockFleet fleet, Consumer<LockFleet.Host> start, boolean ring) {
        this.fleet = fleet;
        this.start = start;
        this.asker = fleet.last();
        this.newHosts = ring ? MAX_NEW_HOSTS : 0;
    }

    void loseLog() {
        if (pending == null && fleet.voters.size() > 2) {
            LockFleet.Host wiped = fleet.anyOf(fleet.voters);
            pending = new Pending(wiped, wiped);
            start.accept(wiped.wipe());
        }
        resume();
    }

    /**
     * A copy that the file system does not give away can be noticed only by a voter that remembers a later write, so it is
     * restored only once they all do.
     */
    void copyOrRestoreLog() {
        if (copied == null || !fleet.voters.contains(copied)) {
            copied = fleet.anyOf(fleet.voters);
            copy = copied.copyLog();
        } else if (pending == null
                && fleet.voters.size() > 2
                && fleet.voters.stream()
                        .allMatch(voter -> voter == copied || Logs.provesStale(voter.copyLog(), copy))) {
            restored++;
            pending = new Pending(copied, copied);
            copied.restoreLog(copy).knownCopy = fleet.random.nextInt(3) == 0;
            start.accept(copied);
            copied = null;
        }
        resume();
    }

    /** The old voter stays up, and may not learn that it has been replaced. */
    void moveToAnotherHost() {
        if (pending == null && newHosts < MAX_NEW_HOSTS) {
            LockFleet.Host old = fleet.anyOf(fleet.voters);
            LockFleet.Host successor = fleet.new Host(fleet.cluster.add("/z" + newHosts + "/new" + newHosts++));
            List<String> names = new ArrayList<>(
                    fleet.voters.stream().map(LockFleet.Host::name).toList());
            if (names.size() > 1) {
                names.remove(old.name());
            }
            names.add(successor.name());
            successor.named = names;
            fleet.hosts.add(0, successor);
            fleet.voters.add(successor);
            pending = new Pending(old, successor);
            start.accept(successor);
        }
        resume();
    }

    void resume() {
        boolean open = request != null && !request.isDone() && askedInLife == asker.life;
        if (pending != null && !open && asker.machine.isRunning()) {
            ask();
        }
    }

    /** With no faults left, a request that began among them may fail, but the next must not. */
    void finish() {
        if (pending != null && request != null && askedInLife == asker.life) {
            fleet.cluster.runUntil(request::isDone, 30_000);
        }
        if (pending != null) {
            ask();
            fleet.cluster.await(request);
        }
    }

    private void ask() {
        Pending asked = pending;
        askedInLife = asker.life;
        request = asker.client()
                .replace(asked.old.name(), asked.successor.name())
                .thenRun(() -> {
                    completed++;
                    pending = null;
                    if (asked.old != asked.successor) {
                        fleet.voters.remove(asked.old);
                        List<String> names =
                                fleet.voters.stream().map(LockFleet.Host::name).toList();
                        fleet.voters.forEach(voter -> voter.named = names);
                    }
                });
    }
}
