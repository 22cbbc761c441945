package dev.orrery.protocol.services;

import dev.orrery.api.Answer;
import dev.orrery.base.Scheduler;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.host.NodeLog;
import dev.orrery.protocol.trust.Signer;
import dev.orrery.sql.plan.Query;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * What a feature such as locks or votes is built from. Each class takes only the parts that it uses. All of them are
 * called, and call back, on the node's thread.
 *
 * @param maps gives a replicated map to the one feature that uses it. Every host must ask for it, once
 * @param queries runs a query on the hosts of a zone
 */
public record Services(
        NodeContext context,
        Membership membership,
        Broadcast broadcast,
        Messenger messenger,
        Rpc rpc,
        Notices notices,
        Function<MapName, SharedMap> maps,
        BiFunction<Query, String, CompletableFuture<Answer>> queries) {
    public Scheduler scheduler() {
        return context.scheduler;
    }

    /** For work that may involve any host. */
    public ServiceTiming timing() {
        return membership.timing();
    }

    /** For an exchange with these hosts. */
    public ServiceTiming timing(Collection<String> hosts) {
        return messenger.timing(hosts);
    }

    public Signer signer() {
        return context.signer;
    }

    public NodeLog log() {
        return context.log;
    }
}
