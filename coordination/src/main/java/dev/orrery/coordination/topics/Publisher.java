package dev.orrery.coordination.topics;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.coordination.support.Inputs;
import dev.orrery.protocol.Audience;
import dev.orrery.protocol.Delivery;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.Platform;
import dev.orrery.protocol.Responses;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages down the tree. A lane has one batch on its way at a time, which keeps its messages in order, and what
 * is published meanwhile makes the next batch: a lone message leaves at once, and a flood shares its packets.
 */
public final class Publisher {
    private static final int MAX_BATCH_BYTES = 128 << 10;
    private static final long MAX_QUEUED_BYTES = 64 << 20;
    private static final int MESSAGE_OVERHEAD_BYTES = 4;
    private static final int QUEUE_OVERHEAD_BYTES = 128;
    private static final int MAX_IDLE_LANES = 1024;

    /** Messages that were published together, and what is known so far of who has them all. */
    private static final class Publication {
        final CompletableFuture<Delivery> done = new CompletableFuture<>();
        final Queue<byte[]> unsent;

        @Nullable
        Delivery delivery;

        Publication(List<byte[]> messages) {
            unsent = new ArrayDeque<>(messages);
        }
    }

    private final Platform platform;

    /** The least recently used first. */
    private final Map<Audience, Lane> lanes = new LinkedHashMap<>(2, 0.75f, true);

    private long queuedBytes;

    public Publisher(Platform platform) {
        this.platform = platform;
    }

    /** Publishes to the subscribers in an audience. The receivers of the result got every one of the messages. */
    public CompletableFuture<Delivery> publish(String topic, List<byte[]> messages, Audience audience) {
        Audience subscribers = audience.enlistedUnder(Inputs.name(topic, "a topic"));
        long bytes = 0;
        for (byte[] message : messages) {
            bytes += Inputs.data(message).length + QUEUE_OVERHEAD_BYTES;
        }
        if (messages.isEmpty() || bytes > MAX_QUEUED_BYTES) {
            throw new OrreryException(
                    BAD_INPUT,
                    "publish at least one message, and at most " + (MAX_QUEUED_BYTES >> 20) + " MiB at once");
        }
        if (queuedBytes + bytes > MAX_QUEUED_BYTES) {
            throw new OrreryException(
                    UNAVAILABLE,
                    (MAX_QUEUED_BYTES >> 20) + " MiB of messages are waiting to be sent: publish more slowly");
        }
        queuedBytes += bytes;
        Publication publication = new Publication(messages);
        lanes.computeIfAbsent(subscribers, Lane::new).add(publication);
        if (lanes.size() > MAX_IDLE_LANES && !lanes.values().iterator().next().busy) {
            lanes.remove(lanes.keySet().iterator().next());
        }
        return publication.done;
    }

    private static Delivery both(Delivery first, Delivery second) {
        Set<String> again = new HashSet<>(second.receivers());
        return new Delivery(
                first.receivers().stream().filter(again::contains).toList(),
                Stream.concat(first.missing().stream(), second.missing().stream())
                        .distinct()
                        .sorted()
                        .toList(),
                Math.max(first.failed(), second.failed()));
    }

    private final class Lane {
        private final Audience audience;
        private final long id = platform.random().nextLong();
        private final Queue<Publication> queue = new ArrayDeque<>();
        private long sent;
        private boolean busy;

        Lane(Audience audience) {
            this.audience = audience;
        }

        void add(Publication publication) {
            queue.add(publication);
            if (!busy) {
                busy = true;
                platform.soon(this::send);
            }
        }

        private void send() {
            List<byte[]> messages = new ArrayList<>();
            List<Publication> aboard = new ArrayList<>();
            int bytes = 0;
            while (!queue.isEmpty() && bytes < MAX_BATCH_BYTES) {
                Publication next = queue.element();
                aboard.add(next);
                while (!next.unsent.isEmpty() && bytes < MAX_BATCH_BYTES) {
                    byte[] message = next.unsent.remove();
                    messages.add(message);
                    bytes += message.length + MESSAGE_OVERHEAD_BYTES;
                    queuedBytes -= message.length + QUEUE_OVERHEAD_BYTES;
                }
                if (next.unsent.isEmpty()) {
                    queue.remove();
                }
            }
            Batch batch =
                    new Batch(audience.key(), id, sent, !audience.predicate().isEmpty(), messages);
            sent += messages.size();
            platform.ask(audience, Batch.TOPIC, batch.encode(), responses -> settle(aboard, responses));
        }

        private void settle(List<Publication> aboard, Responses responses) {
            Delivery delivery =
                    new Delivery(List.copyOf(responses.replies().keySet()), responses.missing(), responses.failed());
            OrreryException error = responses.error();
            for (Publication publication : aboard) {
                publication.delivery = publication.delivery == null ? delivery : both(publication.delivery, delivery);
                if (error != null) {
                    publication.done.completeExceptionally(error);
                } else if (publication.unsent.isEmpty()) {
                    publication.done.complete(publication.delivery);
                }
            }
            busy = !queue.isEmpty();
            if (busy) {
                send();
            }
        }
    }
}
