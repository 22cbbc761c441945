package dev.orrery.protocol.host;

import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.Names;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.protocol.trust.Signer;
import org.jspecify.annotations.Nullable;

/**
 * A node's settings.
 *
 * @param address where other hosts reach it
 * @param joining whether it must reach a peer before it answers
 * @param forgetAfterMillis how long a host that this one finds dead counts as failed
 * @param failureTimeoutMillis the mean time from a host's crash to its eviction, on a quick network
 * @param pushBytesPerSecond the ceiling on what it pushes; 0 leaves all spreading to gossip
 * @param mesh null in a cluster of zones
 * @param identity null in a cluster with no authority
 */
public record NodeConfig(
        String name,
        Address address,
        boolean joining,
        long forgetAfterMillis,
        long failureTimeoutMillis,
        long pushBytesPerSecond,
        HostMemory hostMemory,
        @Nullable MeshConfig mesh,
        @Nullable Identity identity) {
    public static final long DEFAULT_FORGET_AFTER_MILLIS = 24 * 3_600_000L;
    public static final long DEFAULT_FAILURE_TIMEOUT_MILLIS = 3_000;
    public static final long MIN_FAILURE_TIMEOUT_MILLIS = 1_000;
    public static final long MAX_FAILURE_TIMEOUT_MILLIS = 120_000;
    public static final long DEFAULT_PUSH_BYTES_PER_SECOND = 4 << 20;
    public static final long MAX_FORGET_AFTER_MILLIS = 3650 * DEFAULT_FORGET_AFTER_MILLIS;

    public NodeConfig {
        name = Names.host(name);
        if (identity != null && !Signer.isOf(identity.certificate(), name)) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT,
                    "this agent is named " + name + ", but its certificate is for the " + identity.certificate()
                            + "; give it its own, from `orrery ca issue " + name + "`");
        }
        if (forgetAfterMillis <= 0 || forgetAfterMillis > MAX_FORGET_AFTER_MILLIS) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT,
                    "the time to forget a host must be above zero and within ten years");
        }
        if (failureTimeoutMillis < MIN_FAILURE_TIMEOUT_MILLIS || failureTimeoutMillis > MAX_FAILURE_TIMEOUT_MILLIS) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT,
                    "the failure timeout must be from 1s to 2m, but it is " + failureTimeoutMillis + "ms");
        }
        if (pushBytesPerSecond < 0) {
            throw new OrreryException(OrreryException.Kind.BAD_INPUT, "the ceiling on pushed bytes cannot be negative");
        }
    }

    public MemoryBudget memory() {
        return hostMemory.budget();
    }

    public static Builder builder(String name, Address address) {
        return new Builder(name, address);
    }

    /** Starts from the defaults. */
    public static final class Builder {
        private static final long DEFAULT_MEMORY_BYTES = 512 << 20;
        private final String name;
        private final Address address;
        private boolean joining;
        private long forgetAfterMillis = DEFAULT_FORGET_AFTER_MILLIS;
        private long pushBytesPerSecond = DEFAULT_PUSH_BYTES_PER_SECOND;
        private long failureTimeoutMillis = DEFAULT_FAILURE_TIMEOUT_MILLIS;
        private MemoryBudget memory = new MemoryBudget(DEFAULT_MEMORY_BYTES);
        private @Nullable MeshConfig mesh;
        private @Nullable Identity identity;

        private Builder(String name, Address address) {
            this.name = name;
            this.address = address;
        }

        public Builder joining(boolean value) {
            joining = value;
            return this;
        }

        public Builder forgetAfterMillis(long value) {
            forgetAfterMillis = value;
            return this;
        }

        public Builder failureTimeoutMillis(long value) {
            failureTimeoutMillis = value;
            return this;
        }

        public Builder memory(MemoryBudget value) {
            memory = value;
            return this;
        }

        public Builder pushBytesPerSecond(long value) {
            pushBytesPerSecond = value;
            return this;
        }

        public Builder mesh(@Nullable MeshConfig value) {
            mesh = value;
            return this;
        }

        public Builder identity(@Nullable Identity value) {
            identity = value;
            return this;
        }

        public NodeConfig build() {
            return new NodeConfig(
                    name,
                    address,
                    joining,
                    forgetAfterMillis,
                    failureTimeoutMillis,
                    pushBytesPerSecond,
                    new HostMemory(Names.host(name), memory),
                    mesh,
                    identity);
        }
    }
}
