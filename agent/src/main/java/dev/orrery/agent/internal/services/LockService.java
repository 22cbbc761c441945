package dev.orrery.agent.internal.services;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.coordination.locks.LockClient;
import dev.orrery.protocol.Node;
import java.security.SecureRandom;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Owns the node's {@link LockClient}. */
public final class LockService {
    private final EventLoop loop;
    private final List<String> voters;
    private final LongSupplier suspendedMillis;

    // The loop's lock guards these two.
    private @Nullable LockClient client;
    private boolean closed;

    /** @param suspendedMillis how long the machine has been suspended in all */
    public LockService(EventLoop loop, List<String> voters, LongSupplier suspendedMillis) {
        this.loop = loop;
        this.voters = voters;
        this.suspendedMillis = suspendedMillis;
    }

    /** Makes the client at its first use. Call it under the loop's lock. */
    public LockClient client(Node node) {
        if (closed) {
            throw Errors.stopped();
        }
        if (client == null) {
            client = new LockClient(node.services(), voters, new SecureRandom().nextLong(), suspendedMillis);
        }
        return client;
    }

    /** Fails open requests, and tells the holders of leases that they have lost them. */
    public void close() {
        loop.tell(node -> {
            closed = true;
            if (client != null) {
                client.close(Errors.stopped());
            }
        });
    }
}
