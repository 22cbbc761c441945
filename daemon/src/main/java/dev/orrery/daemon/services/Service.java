package dev.orrery.daemon.services;

import dev.orrery.agent.Agent;
import java.util.Map;

/** Something that a daemon was configured to do. Equal services are the same, so a reload leaves them running. */
public interface Service {
    /** A service that was started. */
    interface Running {
        /** For when the agent is stopping. */
        void stop();

        /** Waits until it has set the attributes that it starts with, or has failed to, but not past the deadline. */
        default void awaitFirstValues(long deadlineNanos) throws InterruptedException {}

        /** For when the agent goes on without it. */
        default void retire() {
            stop();
        }
    }

    /** {@code variables} are for the environment of any command that it runs. */
    Running start(Agent agent, Map<String, String> variables);
}
