package dev.orrery.daemon.services;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import dev.orrery.protocol.services.Registration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Sets a service's attributes, and removes them when a reload removes the service. */
final class AttributeReporter {
    private final Agent agent;
    private final Set<String> reported = new HashSet<>();
    private final CountDownLatch firstValues = new CountDownLatch(1);
    private Registration addressListener = () -> {};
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

    /** Like {@link #report}, but the same write also removes the attributes that were set before and are now absent. */
    synchronized void replace(Map<String, Value> values, Staleness staleness) {
        Map<String, Value> changes = new HashMap<>(values);
        reported.forEach(name -> changes.putIfAbsent(name, Value.NULL));
        report(changes, staleness);
        reported.retainAll(values.keySet());
    }

    /** Keeps an attribute set to the IP address that the agent advertises. */
    synchronized void reportAddress(String name) {
        addressListener = AgentInternals.of(agent).addresses.onMove(() -> setAddress(name));
        setAddress(name);
    }

    /** Signals that the first values are set, or could not be read, so that the agent may join. */
    void firstValuesDone() {
        firstValues.countDown();
    }

    /** Wraps the task as a running service, whose attributes are removed when it is retired. */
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

    private synchronized void setAddress(String name) {
        report(Map.of(name, HostPort.parse(agent.address(), 0).host()), Staleness.NONE);
    }

    private synchronized void withdraw() {
        addressListener.cancel();
        replace(Map.of(), Staleness.NONE);
        retired = true;
    }
}
