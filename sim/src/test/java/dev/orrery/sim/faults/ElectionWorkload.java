package dev.orrery.sim.faults;

import dev.orrery.api.Leadership;
import dev.orrery.protocol.services.Registration;
import dev.orrery.protocol.testing.Harm;
import dev.orrery.protocol.testing.Moment;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Hosts stand in one election, resign from it and follow it. At rest every listener must have last heard the truth. */
final class ElectionWorkload implements Workload {
    static final String ELECTION = "chief";

    private final class Listener implements Consumer<Leadership> {
        final SimulatedHost host;

        /** Null if it only follows. */
        final Integer priority;

        Registration watch;
        Leadership told;

        Listener(SimulatedHost host, Integer priority) {
            this.host = host;
            this.priority = priority;
        }

        @Override
        public void accept(Leadership leadership) {
            told = leadership;
            context.require(
                    leadership.leader().stream().allMatch(everStood::contains)
                            || context.plan.harms().contains(Harm.CORRUPTION),
                    () -> host + " was told of a leader that never stood: " + leadership);
            if (leadership.leading()) {
                context.notice(Moment.WON_ELECTION, host);
            }
        }
    }

    private final RunContext context;
    private final Set<String> everStood = new HashSet<>();

    /** The earliest first. */
    private final List<Listener> listeners = new ArrayList<>();

    ElectionWorkload(RunContext context) {
        this.context = context;
    }

    @Override
    public void started(SimulatedHost host) {
        listeners.removeIf(listener -> listener.host.equals(host));
    }

    @Override
    public void act(SimulatedHost host) {
        List<Listener> own = listeners.stream()
                .filter(listener -> listener.host.equals(host))
                .toList();
        if (!own.isEmpty() && context.random.nextBoolean()) {
            Listener resigning = context.any(own);
            context.note(host + ": resign at priority " + resigning.priority);
            host.node();
            resigning.watch.cancel();
            listeners.remove(resigning);
            host.later(
                    1,
                    () -> context.require(
                            resigning.told == null || !resigning.told.leading(),
                            () -> "a candidate on " + host
                                    + " resigned, and was never told that it had stopped leading"));
            return;
        }
        Listener listener = new Listener(host, context.random.nextInt(4) == 0 ? null : context.random.nextInt(4));
        context.note(host + ": stand at priority " + listener.priority);
        if (listener.priority == null) {
            listener.watch = context.at(host).elections().follow(ELECTION, "/", listener);
        } else {
            listener.watch = context.at(host).elections().stand(ELECTION, "/", listener.priority, listener);
            everStood.add(host.name());
        }
        listeners.add(listener);
    }

    @Override
    public void verify(List<SimulatedHost> group) {
        List<Listener> present = listeners.stream()
                .filter(listener -> group.contains(listener.host))
                .toList();
        Optional<Listener> best = present.stream()
                .filter(listener -> listener.priority != null)
                .min(Comparator.<Listener>comparingInt(listener -> -listener.priority)
                        .thenComparing(listener -> listener.host.name()));
        Optional<String> leader = best.map(listener -> listener.host.name());
        context.counts.count(Check.ONE_LEADER, best.isPresent());
        for (SimulatedHost host : group) {
            Leadership seen = context.at(host).elections().leader(ELECTION, "/");
            context.require(
                    seen.leader().equals(leader), () -> "the leader is " + leader + ", but " + host + " has " + seen);
        }
        for (Listener listener : present) {
            Leadership told = listener.told;
            context.require(
                    told != null
                            && told.leader().equals(leader)
                            && told.leading() == best.equals(Optional.of(listener)),
                    () -> "the leader is " + leader + ", but a listener on " + listener.host + " last heard " + told);
        }
    }
}
