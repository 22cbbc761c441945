package dev.orrery.coordination.invariants;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Invariant;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.catalog.Item;
import dev.orrery.protocol.services.SharedMap;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The fleet's invariants. No host runs one until it is read, so defining one lets a host do nothing that a one-off query
 * does not, and any member may. Each request sees every change that a host within reach has.
 */
public final class Invariants {
    private static final int MAX_INVARIANTS = 256;

    private final SharedMap map;

    public Invariants(SharedMap map) {
        this.map = map;
    }

    /** By name. */
    public CompletableFuture<List<Invariant>> list() {
        return map.whenCurrent(done ->
                done.complete(map.items().stream().map(Invariants::decode).toList()));
    }

    public CompletableFuture<Invariant> find(String name) {
        String key = InvariantRules.checkedName(name);
        return map.whenCurrent(done -> done.complete(decode(map.get(key).orElseThrow(() -> unknown(key)))));
    }

    /** Completes once this host and another, if the cluster has one, have stored it. Repeating it is harmless. */
    public CompletableFuture<Void> define(Invariant invariant, boolean replace) {
        String key = InvariantRules.checkedName(invariant.name());
        return map.whenCurrent(done -> {
            Optional<Invariant> held = map.get(key).map(Invariants::decode);
            if (held.isPresent() && !held.get().sql().equals(invariant.sql()) && !replace) {
                throw new OrreryException(
                        CONFLICT,
                        "the invariant " + key + " has other SQL, " + held.get().sql()
                                + "; give --replace to change it");
            }
            if (held.isEmpty() && map.items().size() >= MAX_INVARIANTS) {
                throw new OrreryException(
                        CONFLICT,
                        "the fleet has its limit of " + MAX_INVARIANTS
                                + " invariants; `orrery check NAME --remove` makes room");
            }
            map.put(key, invariant.sql().getBytes(UTF_8), "the invariant " + key, done);
        });
    }

    public CompletableFuture<Void> remove(String name) {
        String key = InvariantRules.checkedName(name);
        return map.whenCurrent(done -> {
            if (!map.isRemovable(key)) {
                throw unknown(key);
            }
            map.remove(key, "the invariant " + key, done);
        });
    }

    private static Invariant decode(Item item) {
        return new Invariant(item.name(), new String(item.value(), UTF_8));
    }

    private static OrreryException unknown(String name) {
        return new OrreryException(
                NOT_FOUND, "no host within reach has an invariant named " + name + "; `orrery check` lists them");
    }
}
