package dev.orrery.daemon.services;

import dev.orrery.agent.Agent;
import java.util.Map;

/**
 * Something that a daemon is configured to run. A reload leaves a service running if the new settings have an equal
 * one.
 */
public interface Service {
    /** A service that was started. */
    interface Running {
        /** Stops it because the agent is stopping. */
        void stop();

        /** Waits until it has set the attributes that it starts with, or has failed to, but not past the deadline. */
        default void awaitFirstValues(long deadlineNanos) throws InterruptedException {}

        /** Stops it because a reload removed it, while the agent keeps running. */
        default void retire() {
            stop();
        }
    }

    /** {@code variables} are for the environment of any command that it runs. */
    Running start(Agent agent, Map<String, String> variables);
}
