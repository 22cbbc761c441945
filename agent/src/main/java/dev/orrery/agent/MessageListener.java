package dev.orrery.agent;

import dev.orrery.api.Message;
import dev.orrery.api.OrreryException;
import org.slf4j.LoggerFactory;

/** Takes a topic's messages, one at a time on the agent's worker threads. It may block or use the agent. */
@FunctionalInterface
public interface MessageListener {
    /** Each comes at most once, and those that one host publishes to one audience come in order. */
    void received(Message message);

    /** That many of a publisher's messages will not come, because this listener was slow or this host was cut off. */
    default void lost(String publisher, long messages) {
        LoggerFactory.getLogger(Agent.class).warn("a subscriber lost {} messages from {}", messages, publisher);
    }

    /** The last call, if the agent {@linkplain Agent#fault crashes}. Closing does not cause it. */
    default void ended(OrreryException reason) {
        LoggerFactory.getLogger(Agent.class).warn("a subscription has ended: {}", reason.getMessage());
    }
}
