package com.example.shop;

import dev.orrery.agent.Agent;
import java.util.Optional;

/** One instance's view of all the instances of a service, each of which has a queue of orders. */
public final class Workers {
    private static final String BACKLOG = "shop_backlog";

    private final Agent agent;

    public Workers(Agent agent) {
        this.agent = agent;
        agent.set("shop_queue", 0);
        agent.install(BACKLOG, "SELECT coalesce(sum(shop_queue), 0), arg_min(name, shop_queue) FROM hosts");
    }

    /** Cheap enough to call at every order. */
    public void report(int queued) {
        agent.set("shop_queue", queued);
    }

    /** The orders that wait anywhere, from this agent's own tables. */
    public long backlog() {
        return (Long) agent.get(BACKLOG).rows().get(0).get(0).toJava();
    }

    /** The instance with the shortest queue. */
    public Optional<String> idlest() {
        return Optional.ofNullable(
                (String) agent.get(BACKLOG).rows().get(0).get(1).toJava());
    }
}
