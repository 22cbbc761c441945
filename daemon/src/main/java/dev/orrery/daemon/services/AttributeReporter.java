package dev.orrery.daemon.services;

import dev.orrery.agent.Agent;
import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Sets a service's attributes, and takes them back when the service is retired. */
final class AttributeReporter {
    private final Agent agent;
    private final Set<String> reported = new HashSet<>();
    private final CountDownLatch firstValues = new CountDownLatch(1);
    private boolean retired;

    AttributeReporter(Agent agent) {
        this.agent = agent;
    }

    synchronized void report(Map<String, ?> values, Staleness staleness) {
        if (!retired) {
            agent.set(values, staleness);
            reported.addAll(values.keySet());
        }
    }

    /** The same, and in the same write removes those that it set before and that are not among these. */
    synchronized void replace(Map<String, Value> values, Staleness staleness) {
        Map<String, Value> changes = new HashMap<>(values);
        reported.forEach(name -> changes.putIfAbsent(name, Value.NULL));
        report(changes, staleness);
        reported.retainAll(values.keySet());
    }

    /** The values that the host should not join without are set, or cannot be had. */
    void firstValuesDone() {
        firstValues.countDown();
    }

    /** The service that consists of a repeater and these attributes. */
    Service.Running repeat(PeriodicTask task) {
        return new Service.Running() {
            @Override
            public void stop() {
                task.stop();
            }

            @Override
            public void awaitFirstValues(long deadlineNanos) throws InterruptedException {
                firstValues.await(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
            }

            @Override
            public void retire() {
                task.stop();
                withdraw();
            }
        };
    }

    private synchronized void withdraw() {
        replace(Map.of(), Staleness.NONE);
        retired = true;
    }
}
