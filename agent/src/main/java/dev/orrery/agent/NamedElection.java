package dev.orrery.agent;

import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.services.CoordinationService;
import dev.orrery.agent.internal.services.ElectionListener;
import dev.orrery.api.Leadership;
import dev.orrery.coordination.elections.Elections;
import dev.orrery.protocol.services.Registration;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * An election of the best live candidate. It is eventual: each side of a partition has its own leader, and two may
 * overlap for a moment when one takes over. Where that would do harm, use a lock.
 *
 * <p>A listener is called on a worker thread, at once and at each change; one that falls behind skips to the latest.
 * If the agent crashes, the last call says that there is no leader.
 */
public final class NamedElection {
    private final CoordinationService service;
    private final String name;
    private final String zone;

    NamedElection(CoordinationService service, String name, String zone) {
        this.service = service;
        this.name = requireNonNull(name);
        this.zone = requireNonNull(zone);
    }

    /** The separate election of this name among one zone's hosts. */
    public NamedElection in(String otherZone) {
        return new NamedElection(service, name, otherZone);
    }

    /** Who leads, from local tables. */
    public Leadership leader() {
        return service.call(coordination -> coordination.elections().leader(name, zone));
    }

    public Subscription watch(Consumer<Leadership> listener) {
        return listen(listener, (elections, told) -> elections.follow(name, zone, told));
    }

    /**
     * Stands until the subscription or the agent closes. A leader's listener then hears that it no longer leads, and has a
     * second to return before the others are told. The highest priority wins, and then the first host by name.
     */
    public Subscription stand(long priority, Consumer<Leadership> listener) {
        return listen(listener, (elections, told) -> elections.stand(name, zone, priority, told));
    }

    private Subscription listen(
            Consumer<Leadership> listener, BiFunction<Elections, Consumer<Leadership>, Registration> register) {
        ElectionListener adapter = new ElectionListener(service::execute, requireNonNull(listener));
        Registration registration = service.subscribe(
                coordination -> register.apply(coordination.elections(), adapter::offer), reason -> adapter.crashed());
        Runnable end = () -> {
            adapter.end();
            registration.cancel();
        };
        Registration closing = service.onClose(end);
        return () -> {
            closing.cancel();
            end.run();
        };
    }
}
