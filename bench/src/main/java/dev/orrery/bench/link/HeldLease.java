package dev.orrery.bench.link;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;

/** A lock with the default lease, renewed as {@code orrery lock} would: each time a fifth of the lease has passed. */
final class HeldLease {
    private static final String PATH = "/v1/locks/job";
    private static final int RENEW_MILLIS = 2_000;

    private final OrreryApi api;
    private volatile String lease = "";
    private volatile double validUntilMillis;
    private volatile boolean lapsed;

    HeldLease(OrreryFleet.Host holder) {
        api = holder.api();
        holder.daemon().awaitReady(() -> tryPost(PATH, Map.of()));
        Background.detach(this::renewUntilLost);
    }

    /** Whether the holder has had a valid lease at every moment so far. */
    boolean isKept() {
        return !lapsed && Clock.millis() < validUntilMillis;
    }

    private void renewUntilLost() {
        while (isKept()) {
            double start = Clock.millis();
            boolean renewed = tryPost(PATH + "/renew", Map.of("lease", lease));
            Clock.sleepUntil(start + (renewed ? RENEW_MILLIS : RENEW_MILLIS / 10.0));
        }
    }

    /** A lease counts from before the request for it. */
    private boolean tryPost(String path, Map<String, ?> body) {
        double start = Clock.millis();
        try {
            Map<String, Object> grant = api.post(path, body);
            if (!lease.isEmpty() && !isKept()) {
                lapsed = true;
            }
            lease = (String) Objects.requireNonNull(grant.get("lease"));
            validUntilMillis = start + ((Number) Objects.requireNonNull(grant.get("valid_ms"))).doubleValue();
            return true;
        } catch (OrreryApi.Refusal | UncheckedIOException refused) {
            return false;
        }
    }
}
