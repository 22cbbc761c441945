package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import dev.orrery.api.OrreryException;
import dev.orrery.coordination.locks.LockClaim;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One claim on a lock, through an agent. The agent is looked up for each call, so the claim can outlive its restart. */
final class RemoteLease {
    private final Supplier<AgentClient> agent;
    private final String path;
    private final long ttlMillis;
    private volatile @Nullable State state;

    /** @param validUntilMillis by {@link Uptime} */
    record State(String lease, boolean held, String fence, String holder, long validUntilMillis) {}

    RemoteLease(Supplier<AgentClient> agent, String name, long ttlMillis) {
        this.agent = agent;
        this.path = "/v1/locks/" + AgentClient.encode(name);
        this.ttlMillis = ttlMillis;
    }

    /** Makes a new claim, which holds the lock or is queued for it. */
    State take() {
        return call("", Map.of("ttl_ms", ttlMillis, "queue", true));
    }

    /** Renews the claim. Throws {@code NOT_FOUND} if it has expired or was released. */
    State renew(long waitMillis) {
        return call("/renew", Map.of("lease", requireNonNull(state).lease(), "wait_ms", waitMillis));
    }

    long renewalDueMillis() {
        return requireNonNull(state).validUntilMillis() - ttlMillis + LockClaim.beatMillis(ttlMillis);
    }

    void release() {
        State last = state;
        if (last != null) {
            agent.get().call("POST", path + "/release", Map.of("lease", last.lease()));
        }
    }

    private State call(String action, Map<String, ?> body) {
        AgentClient client = agent.get();
        long sentAtMillis = Uptime.millis();
        ReplyFields reply = new ReplyFields(client.call("POST", path + action, body));
        if (!(reply.get("valid_ms").toJava() instanceof Long validMillis)) {
            throw new OrreryException(UNAVAILABLE, "the reply is not a lease: is that an Orrery agent's address?");
        }
        State latest = new State(
                reply.text("lease"),
                reply.text("held").equals("true"),
                reply.text("fence"),
                reply.text("holder"),
                sentAtMillis + validMillis);
        state = latest;
        return latest;
    }
}
