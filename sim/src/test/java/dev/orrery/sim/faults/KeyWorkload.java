package dev.orrery.sim.faults;

import dev.orrery.api.KeyReport;
import dev.orrery.protocol.testing.Harm;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Rotates the cluster's key as an operator would: install the next, use it, and remove the one before, never by force.
 * Each step is repeated, at any admin, until it succeeds. Only a new or wiped host is given a new key file, so a removal
 * that shuts out any other host shows as a fleet that never settles.
 */
final class KeyWorkload implements Workload {
    private enum Step {
        INSTALL,
        USE,
        REMOVE
    }

    private record Change(Step step, int key, Copies copies) {}

    private final RunContext context;
    private final List<Change> changes = new ArrayList<>();

    /** The keys that are installed and not removed, the one in use first. */
    private final List<Integer> keyFile = new ArrayList<>(List.of(0));

    private Step step = Step.INSTALL;
    private int next = 1;

    /** The latest key that every host there was has been seen to use. */
    private int usedEverywhere;

    private boolean begun;

    /** Whether some host may know too little of the fleet to tell whom a removal shuts out. */
    private boolean strangers;

    KeyWorkload(RunContext context) {
        this.context = context;
    }

    @Override
    public void begin() {
        begun = true;
        strangers = context.plan.harms().contains(Harm.CORRUPTION);
    }

    @Override
    public void added(SimulatedHost host) {
        wiped(host);
    }

    @Override
    public void wiped(SimulatedHost host) {
        strangers |= begun;
        host.useKey(keyFile.stream().mapToInt(Integer::intValue).toArray());
    }

    @Override
    public void act(SimulatedHost host) {
        if (!context.isAdmin(host)) {
            return;
        }
        Step taken = step;
        int number = taken == Step.REMOVE ? next - 1 : next;
        ClusterKey key = SimulatedCluster.key(number);
        CompletableFuture<KeyReport> request = switch (taken) {
            case INSTALL -> host.node().trust().installKey(key);
            case USE -> host.node().trust().useKey(key.id());
            case REMOVE -> host.node().trust().removeKey(key.id(), false);
        };
        boolean repeat = changes.stream().anyMatch(change -> change.step == taken && change.key == number);
        Durability durability = context.durability;
        changes.add(new Change(
                taken,
                number,
                repeat
                        ? durability.trackRepeat(host, Copies.Spread.EVERY_HOST, request)
                        : durability.track(host, Copies.Spread.EVERY_HOST, request)));
        int rotation = next;
        context.submit(host, taken + " key " + number, request, report -> {
            if (step == taken && next == rotation) {
                advance(report);
            }
        });
    }

    /** A host that nobody knew of can be shut out, and then needs every key that the others may be using. */
    @Override
    public void repair() {
        if (strangers && changes.stream().anyMatch(change -> change.step == Step.REMOVE)) {
            int[] all = IntStream.iterate(next, key -> key >= 0, key -> key - 1).toArray();
            context.note("restart every host with every key");
            context.cluster.running().forEach(host -> host.useKey(all).start());
        }
    }

    @Override
    public void verify(List<SimulatedHost> group) {
        KeyReport report =
                context.cluster.await(context.any(group).node().trust().keys());
        for (Change change : changes) {
            if (context.counts.count(Check.KEY_KEPT, change.copies.isSurelyWithin(group))) {
                long installed =
                        find(report, change.key).map(KeyReport.Key::installed).orElse(0L);
                if (change.step == Step.REMOVE) {
                    context.require(installed == 0, () -> "a removed key is revived: " + change + ", but " + report);
                } else if (changes.stream().noneMatch(other -> other.step == Step.REMOVE && other.key == change.key)) {
                    context.require(installed == group.size(), () -> "a key is lost: " + change + ", but " + report);
                }
            }
        }
        if (!strangers) {
            boolean current = IntStream.rangeClosed(usedEverywhere, next)
                    .anyMatch(key -> find(report, key).map(KeyReport.Key::used).orElse(0L) == group.size());
            context.require(current, () -> "the use of key " + usedEverywhere + " is undone: " + report);
        }
    }

    private void advance(KeyReport report) {
        switch (step) {
            case INSTALL -> keyFile.add(next);
            case USE -> {
                Collections.reverse(keyFile);
                long users = find(report, next).map(KeyReport.Key::used).orElse(0L);
                usedEverywhere = users == context.cluster.hosts().size() ? next : usedEverywhere;
            }
            case REMOVE -> keyFile.remove(Integer.valueOf(next++ - 1));
        }
        step = step == Step.INSTALL ? Step.USE : step == Step.USE ? Step.REMOVE : Step.INSTALL;
    }

    private static Optional<KeyReport.Key> find(KeyReport report, int number) {
        String label = ClusterKey.label(SimulatedCluster.key(number).id());
        return report.keys().stream().filter(key -> key.id().equals(label)).findFirst();
    }
}
