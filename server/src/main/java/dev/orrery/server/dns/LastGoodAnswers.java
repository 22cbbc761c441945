package dev.orrery.server.dns;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AnswerListener;
import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the last good answer of each standing query that DNS serves, so that an agent that is cut off does not serve a
 * list that lacks most hosts. A query is watched from its first look-up until it is uninstalled. An answer that has
 * lost hosts is served only after the watch has delivered it.
 */
final class LastGoodAnswers {
    private static final long FIRST_ANSWER_MILLIS = 250;

    private final Agent agent;
    private final Map<String, Follower> followers = new ConcurrentHashMap<>();

    LastGoodAnswers(Agent agent) {
        this.agent = agent;
    }

    /** Throws {@link OrreryException} if there is no such query, or no answer that may be acted on. */
    Answer get(String query) {
        Answer latest = agent.get(query);
        Follower follower = followers.get(query);
        if (follower == null) {
            follower = follow(query, latest);
        }
        if (latest.coverage().isComplete()) {
            return latest;
        }
        Answer good = follower.good;
        if (good == null) {
            throw new OrreryException(UNAVAILABLE, "the answer lacks hosts, and there is no earlier one");
        }
        // The watch lags slightly, so prefer the latest answer if it is no worse. A caller then sees its own host's
        // writes.
        return latest.hosts() >= good.hosts() && latest.failed() <= good.failed() ? latest : good;
    }

    private Follower follow(String query, Answer latest) {
        Follower fresh = new Follower(query);
        Follower other = followers.putIfAbsent(query, fresh);
        if (other != null) {
            return other;
        }
        try {
            agent.watch(query, fresh);
            if (!latest.coverage().isComplete()) {
                fresh.heard.await(FIRST_ANSWER_MILLIS, MILLISECONDS);
            }
        } catch (OrreryException e) {
            followers.remove(query, fresh);
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return fresh;
    }

    private final class Follower implements AnswerListener {
        private final String query;
        private final CountDownLatch heard = new CountDownLatch(1);
        private volatile @Nullable Answer good;

        Follower(String query) {
            this.query = query;
        }

        @Override
        public void changed(Answer answer) {
            good = answer;
            heard.countDown();
        }

        @Override
        public void failed(OrreryException reason) {
            AnswerListener.super.failed(reason);
            heard.countDown();
        }

        @Override
        public void ended(OrreryException reason) {
            followers.remove(query, this);
            heard.countDown();
        }
    }
}
