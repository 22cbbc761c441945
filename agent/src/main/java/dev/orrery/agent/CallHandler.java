package dev.orrery.agent;

import dev.orrery.api.Call;

/** Answers remote calls. Each runs on a worker thread of its own, and may block or use the agent. */
@FunctionalInterface
public interface CallHandler {
    /** The reply, of at most 64 KiB. The message of an exception goes to the caller as a failure. */
    byte[] handle(Call call) throws Exception;
}
