package dev.orrery.protocol;

import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.sim.cluster.SimulatedHost;
import java.lang.reflect.Field;

/** Looks into a running node. It is in this package to reach the node's parts. */
public final class Replicas {
    private Replicas() {}

    public static Catalog catalog(SimulatedHost host) {
        return ((CatalogReplica) part(host, "replica")).catalog();
    }

    public static long lamportTime(SimulatedHost host) {
        return ((NodeContext) part(host, "context")).clock.stamp();
    }

    private static Object part(SimulatedHost host, String name) {
        try {
            Field field = Node.class.getDeclaredField(name);
            field.setAccessible(true);
            return field.get(host.peek());
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
