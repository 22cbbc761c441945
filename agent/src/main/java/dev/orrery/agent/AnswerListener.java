package dev.orrery.agent;

import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import org.slf4j.LoggerFactory;

/**
 * Follows a standing query. Its methods are called one at a time, on the agent's worker threads, and may block or use
 * the agent. A listener that falls behind holds up nobody else, and is given the latest answer when it returns.
 */
@FunctionalInterface
public interface AnswerListener {
    /** The answer now, and then each answer that differs from the last one given. */
    void changed(Answer answer);

    /** There is no answer for now, for instance because the query's state is past its limit. The watch goes on. */
    default void failed(OrreryException reason) {
        LoggerFactory.getLogger(Agent.class).warn("a watched query has no answer: {}", reason.getMessage());
    }

    /** The last call: the query was uninstalled, or the agent has {@linkplain Agent#fault crashed}, or can no longer follow the query. Closing does not cause it. */
    default void ended(OrreryException reason) {
        LoggerFactory.getLogger(Agent.class).warn("a watch has ended: {}", reason.getMessage());
    }
}
