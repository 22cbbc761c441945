package dev.orrery.agent.internal.services;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import dev.orrery.protocol.queries.QueryWatch;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.queries.Watcher;
import dev.orrery.protocol.services.Registration;
import dev.orrery.sql.HeapSize;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Delivers standing queries' answers to listeners. All the listeners of one query and zone share a feed, which holds one
 * watch on the node and computes each answer once. The feed and each listener have a {@link ConflatingQueue} of their own,
 * so a slow listener delays neither the node nor the other listeners.
 */
public final class AnswerFeeds {
    /** The methods of a user's listener. */
    public record Callbacks(
            Consumer<Answer> changed, Consumer<OrreryException> failed, Consumer<OrreryException> ended) {}

    private sealed interface Event {}

    private record Changed(Answer answer, boolean local) implements Event {}

    private record Failed(OrreryException reason) implements Event {}

    private record Ended(OrreryException reason) implements Event {}

    /** @param partial whether it also gets answers while this host is cut off */
    private record Source(AnswerKey key, boolean partial) {}

    private final EventLoop loop;
    private final HostMemory memory;
    private final Executor executor;
    private final AgentLog log;
    private final Map<Source, Feed> feeds = new HashMap<>();

    private volatile boolean stopped;

    public AnswerFeeds(EventLoop loop, HostMemory memory, Executor executor, AgentLog log) {
        this.loop = loop;
        this.memory = memory;
        this.executor = executor;
        this.log = log;
    }

    public synchronized Registration subscribe(AnswerKey key, boolean partial, Callbacks listener) {
        Source source = new Source(key, partial);
        Feed feed = feeds.get(source);
        if (feed == null || feed.over) {
            Feed fresh = new Feed(source);
            fresh.watch = loop.call(node -> partial
                    ? node.watch(key.name(), key.zone(), fresh)
                    : node.watchLastGood(key.name(), key.zone(), fresh));
            fresh.crash = loop.onCrash(fresh::ended);
            feeds.put(source, fresh);
            feed = fresh;
        }
        Subscriber subscriber = new Subscriber(feed, listener);
        feed.subscribers.add(subscriber);
        if (feed.last != null) {
            subscriber.pending.offer(feed.last);
        }
        return subscriber;
    }

    public void stop() {
        stopped = true;
    }

    private synchronized void unsubscribe(Feed feed, Subscriber subscriber) {
        Registration watch = feed.watch;
        if (feed.subscribers.remove(subscriber) && feed.subscribers.isEmpty() && watch != null) {
            feeds.remove(feed.source, feed);
            feed.crash.cancel();
            feed.closed = true;
            feed.held.close();
            if (!feed.over) {
                loop.tell(node -> watch.cancel());
            }
        }
    }

    private synchronized void publish(Feed feed, Event event) {
        if (!repeats(event, feed.last)) {
            feed.last = event;
            feed.subscribers.forEach(subscriber -> subscriber.pending.offer(event));
        }
    }

    private static boolean repeats(Event event, @Nullable Event previous) {
        if (event instanceof Changed now && previous instanceof Changed before) {
            return now.answer().sameAs(before.answer());
        }
        return event instanceof Failed now
                && previous instanceof Failed before
                && Objects.equals(now.reason().getMessage(), before.reason().getMessage());
    }

    /** The feed keeps its last answer, for listeners that come later. */
    private synchronized void reserve(Feed feed, long bytes) {
        if (!feed.closed && !feed.held.tryResize(Math.max(0, bytes - MemoryMeter.SMALL_BYTES))) {
            throw memory.refusal("watching this answer", feed.held, bytes);
        }
    }

    /** Memory may be short only for now, and the answer's inputs may never change again. */
    private synchronized void retryLater(Feed feed) {
        QueryWatch watch = feed.watch;
        if (watch != null) {
            loop.tell(node -> watch.retryLater());
        }
    }

    private Event finish(Feed feed, Reading reading) {
        try (Reservation building = memory.open()) {
            Answer answer = Errors.checked(() -> reading.answer(building));
            reserve(feed, HeapSize.of(answer));
            return new Changed(answer, reading.local());
        } catch (OrreryException e) {
            if (e.kind() == OrreryException.Kind.UNAVAILABLE) {
                retryLater(feed);
            }
            return new Failed(e);
        } catch (RuntimeException | Error e) {
            log.warn("failed to finish a standing answer", e);
            return new Failed(new OrreryException(
                    OrreryException.Kind.UNAVAILABLE, "the agent failed unexpectedly: see its log"));
        }
    }

    /** The node calls it under the loop's lock, where it only queues work. The monitor of {@link AnswerFeeds} guards the rest. */
    private final class Feed implements Watcher {
        final Source source;
        final Set<Subscriber> subscribers = new LinkedHashSet<>();
        final ConflatingQueue<Runnable> pending = new ConflatingQueue<>(executor, Runnable::run);
        final Reservation held = memory.standing().open();
        volatile boolean over;
        boolean closed;
        Registration crash = () -> {};

        @Nullable
        QueryWatch watch;

        @Nullable
        Event last;

        Feed(Source source) {
            this.source = source;
        }

        @Override
        public void changed(Reading reading) {
            post(() -> publish(this, finish(this, reading)));
        }

        @Override
        public void held(OrreryException reason) {
            post(() -> publish(this, new Failed(reason)));
        }

        @Override
        public void ended(OrreryException reason) {
            if (!over) {
                over = true;
                post(() -> publish(this, new Ended(reason)));
            }
        }

        void post(Runnable news) {

            pending.offer(news);
        }
    }

    private final class Subscriber implements Registration {
        final ConflatingQueue<Event> pending = new ConflatingQueue<>(executor, this::deliver);
        private final Feed feed;
        private final Callbacks listener;
        private volatile boolean closed;
        private @Nullable Event delivered;

        Subscriber(Feed feed, Callbacks listener) {
            this.feed = feed;
            this.listener = listener;
        }

        @Override
        public void cancel() {
            closed = true;
            unsubscribe(feed, this);
        }

        private void deliver(Event event) {
            if (closed || stopped || repeats(event, delivered)) {
                return;
            }
            delivered = event;
            log.guard("a listener of " + feed.source.key().name(), () -> {
                if (event instanceof Changed changed) {
                    Answer answer = changed.answer();
                    listener.changed().accept(changed.local() ? answer.withAgeMillis(loop.ageMillis()) : answer);
                } else if (event instanceof Failed failed) {
                    listener.failed().accept(failed.reason());
                } else if (event instanceof Ended ended) {
                    cancel();
                    listener.ended().accept(ended.reason());
                }
            });
        }
    }
}
