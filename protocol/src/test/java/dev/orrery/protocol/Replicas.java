package dev.orrery.protocol;

import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.sim.cluster.SimulatedHost;
import java.lang.reflect.Field;

/** Looks into a running node. It is in this package to reach the node's parts. */
public final class Replicas {
    private Replicas() {}

    public static Catalog catalog(SimulatedHost host) {
        return wiring(host).replica.catalog();
    }

    public static long lamportTime(SimulatedHost host) {
        return wiring(host).context.stamp();
    }

    private static Wiring wiring(SimulatedHost host) {
        try {
            Field field = Node.class.getDeclaredField("wiring");
            field.setAccessible(true);
            return (Wiring) field.get(host.peek());
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
