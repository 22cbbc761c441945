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
 * The standing answers that DNS may serve. A query is watched from when it is first asked for until it is uninstalled,
 * and an answer that has lost hosts is served only once that watch has passed it. So there is at most one entry for each
 * standing query.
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
        // The watch runs a moment behind, and a caller should see its own host's writes.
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
