package dev.orrery.coordination.topics;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.Coverage;
import dev.orrery.api.Delivery;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Inputs;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.base.Timer;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Responses;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages down the tree. A lane sends a batch when the one before has come back, and what is published meanwhile
 * makes the next: a lone message leaves at once, and a flood shares its packets and goes no faster than it is taken.
 *
 * <p>A batch that is overdue most likely waits for a host that has died, so the next goes without it. Subscribers put
 * batches in order. Overdue is twice what a batch has lately taken, so a lane that goes on in this way adds no congestion.
 *
 * <p>A subscriber learns of a loss from the gap before a later batch. If a lane's last batch may have missed some hosts,
 * an empty one follows when they may be back.
 */
public final class Publisher {
    private static final int MAX_BATCH_BYTES = 128 << 10;
    private static final long MAX_QUEUED_BYTES = 64 << 20;

    private static final int QUEUE_OVERHEAD_BYTES = 128;
    private static final int MAX_IDLE_LANES = 1024;
    private static final long MIN_OVERDUE_MILLIS = 20;
    private static final long MAX_OVERDUE_MILLIS = 500;

    /** While messages keep coming, small batches go no oftener than this, or their cost would starve the publisher. */
    private static final long GATHER_MILLIS = 3;

    /** A batch costs about as much again as this many bytes in it do. */
    private static final double BATCH_COST_BYTES = 8 << 10;

    /** Long enough for hosts that have come back to show what they subscribe to. */
    private static final long FOLLOW_UP_MILLIS = 3_000;

    /** Messages that were published together, and what is known so far of who has them all. */
    private static final class Publication {
        final CompletableFuture<Delivery> done = new CompletableFuture<>();
        final Queue<byte[]> unsent;

        @Nullable
        Delivery delivery;

        int batchesOut;

        Publication(List<byte[]> messages) {
            unsent = new ArrayDeque<>(messages);
        }
    }

    private final Platform platform;

    /** The least recently used first. */
    private final Map<Audience, Lane> lanes = new LinkedHashMap<>(2, 0.75f, true);

    private long queuedBytes;
    private Headcount hosts = new Headcount(0, 0);

    /** How many times hosts have come back. */
    private long returns;

    public Publisher(Platform platform) {
        this.platform = platform;
        platform.respondToEnlistments((subscriber, in) -> positions(subscriber, in.text()));
        platform.observe(this::noticeReturns);
    }

    /** Publishes to the subscribers in an audience. The receivers of the result got every one of the messages. */
    public CompletableFuture<Delivery> publish(String topic, List<byte[]> messages, Audience audience) {
        Audience subscribers = audience.inGroup(Inputs.name(topic, "a topic"));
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
        if (lanes.size() > MAX_IDLE_LANES && lanes.values().iterator().next().isIdle()) {
            lanes.remove(lanes.keySet().iterator().next());
        }
        return publication.done;
    }

    /** What became of two messages together. */
    public static Delivery both(Delivery first, Delivery second) {
        if (first.equals(second)) {
            return first;
        }
        Set<String> again = new HashSet<>(second.receivers());
        return new Delivery(
                first.receivers().stream().filter(again::contains).toList(),
                new Coverage(
                                Math.min(first.hosts(), second.hosts()),
                                first.missing(),
                                Math.max(first.failed(), second.failed()))
                        .lacking(second.missing()));
    }

    private byte @Nullable [] positions(String subscriber, String topic) {
        List<LanePosition> positions = lanes.values().stream()
                .filter(lane -> lane.audience.group().equals(topic) && lane.reaches(subscriber))
                .map(lane -> new LanePosition(lane.id, lane.sent))
                .toList();
        return positions.isEmpty()
                ? null
                : new ByteWriter().list(positions, LanePosition::write).toByteArray();
    }

    private void noticeReturns() {
        Headcount latest = lanes.isEmpty() ? new Headcount(0, 0) : platform.headcount();
        if (latest.alive() > hosts.alive() || latest.failed() < hosts.failed()) {
            returns++;
            lanes.values().forEach(lane -> lane.followUp(FOLLOW_UP_MILLIS));
        }
        hosts = latest;
    }

    private final class Lane {
        private final Audience audience;
        /** Subscribers test the condition themselves. */
        private final Audience unfiltered;

        private final long id = platform.random().nextLong();
        private final Queue<Publication> queue = new ArrayDeque<>();

        /** The first message of each batch that is on its way. */
        private final NavigableSet<Long> out = new TreeSet<>();

        private Timer overdue = Timer.NONE;
        private long outBytes;
        private long sent;
        private double millisPerCost = MAX_OVERDUE_MILLIS / 10.0;
        private boolean timed;
        private boolean waiting;
        private boolean overtook;

        /** Whether some subscriber may not know how far the lane has come. */
        private boolean incomplete;

        private Timer followUp = Timer.NONE;

        Lane(Audience audience) {
            this.audience = audience;
            this.unfiltered = new Audience(audience.place(), audience.isHost(), "", audience.group());
        }

        boolean reaches(String host) {
            return host.equals(audience.place()) || Names.isBelow(host, audience.place());
        }

        void followUp(long millis) {
            followUp.cancel();
            followUp = incomplete ? platform.after(millis, () -> sendEmpty(2 * millis)) : Timer.NONE;
        }

        boolean isIdle() {
            return queue.isEmpty() && out.isEmpty();
        }

        void add(Publication publication) {
            if (queue.isEmpty()) {
                platform.soon(this::advance);
            }
            queue.add(publication);
        }

        private void advance() {
            if (!queue.isEmpty() && !waiting && outBytes < Batch.WINDOW_BYTES) {
                send();
            } else if (isIdle() && overtook) {
                // A subscriber may be holding back the last batch for one that will now never come.
                overtook = false;
                sendEmpty(FOLLOW_UP_MILLIS);
            }
        }

        private void sendEmpty(long retryMillis) {
            long end = sent;
            long returnsBefore = returns;
            if (isIdle()) {
                platform.ask(unfiltered, Batch.TOPIC, batch(List.of()).encode(), responses -> {
                    if (end == sent) {
                        review(responses, returnsBefore, retryMillis);
                    }
                });
            }
        }

        /** Hosts that were missing are tried ever less often. Failed ones cost nothing until some host returns. */
        private void review(Responses responses, long returnsBefore, long retryMillis) {
            // A failure that this host's tables do not show may end without their changing.
            boolean missing = !responses.missing().isEmpty()
                    || responses.failed() > platform.headcount().failed();
            incomplete = missing || responses.failed() > 0 || responses.error() != null;
            if (missing) {
                followUp(retryMillis);
            } else if (incomplete && returns != returnsBefore) {
                followUp(FOLLOW_UP_MILLIS);
            } else if (!incomplete) {
                followUp.cancel();
            }
        }

        private Batch batch(List<byte[]> messages) {
            long settled = out.isEmpty() ? sent : out.first();
            return new Batch(audience.group(), id, sent, settled, audience.predicate(), messages);
        }

        private void send() {
            List<byte[]> messages = new ArrayList<>();
            List<Publication> aboard = new ArrayList<>();
            int bytes = 0;
            while (!queue.isEmpty() && bytes < MAX_BATCH_BYTES) {
                Publication next = queue.element();
                aboard.add(next);
                next.batchesOut++;
                while (!next.unsent.isEmpty() && bytes < MAX_BATCH_BYTES) {
                    byte[] message = next.unsent.remove();
                    messages.add(message);
                    bytes += message.length + Batch.MESSAGE_OVERHEAD_BYTES;
                    queuedBytes -= message.length + QUEUE_OVERHEAD_BYTES;
                }
                if (next.unsent.isEmpty()) {
                    queue.remove();
                }
            }
            Batch batch = batch(messages);
            overtook = !out.isEmpty();
            out.add(sent);
            outBytes += bytes;
            sent = batch.end();
            waiting = true;
            long sentAt = platform.now();

            long returnsBefore = returns;
            double cost = 1 + bytes / BATCH_COST_BYTES;
            long patience =
                    Math.min(MAX_OVERDUE_MILLIS, Math.max(MIN_OVERDUE_MILLIS, (long) (2 * millisPerCost * cost)));
            overdue = platform.after(patience, this::goOn);
            platform.ask(unfiltered, Batch.TOPIC, batch.encode(), responses -> {
                out.remove(batch.first());
                outBytes -= batch.bytes();
                if (responses.missing().isEmpty()) {
                    took((platform.now() - sentAt) / cost);
                }
                settle(aboard, responses);
                if (batch.end() == sent) {
                    review(responses, returnsBefore, FOLLOW_UP_MILLIS);
                    overdue.cancel();
                    long pause = sentAt + GATHER_MILLIS - platform.now();
                    waiting = pause > 0 && !queue.isEmpty() && cost < 2;
                    overdue = waiting ? platform.after(pause, this::goOn) : Timer.NONE;
                }
                advance();
            });
        }

        private void goOn() {
            waiting = false;
            advance();
        }

        /** A batch that had to go round a dead host was slow for another reason, so the estimate rises only gradually. */
        private void took(double millis) {
            millisPerCost = timed ? Math.min(millis, 1.25 * millisPerCost + 1) : millis;
            timed = true;
        }

        /** A subscriber that awaits a message beyond those sent would refuse the lane's batches for good. */
        private boolean isAhead(byte[] reply) {
            try {
                return new ByteReader(reply).varint() > sent;
            } catch (MalformedException unreadable) {
                return false;
            }
        }

        private void settle(List<Publication> aboard, Responses responses) {
            List<String> receivers = new ArrayList<>();
            responses.replies().forEach((host, reply) -> {
                if (reply.length == 0) {
                    receivers.add(host);
                } else if (isAhead(reply) && lanes.remove(audience, this)) {
                    platform.warn(
                            "lane",
                            host + " was sent false numbers for this host's messages to " + audience.group()
                                    + ", so they are numbered afresh");
                }
            });
            Delivery delivery = new Delivery(List.copyOf(receivers), responses.coverage());
            OrreryException error = responses.error();
            for (Publication publication : aboard) {
                publication.batchesOut--;
                publication.delivery = publication.delivery == null ? delivery : both(publication.delivery, delivery);
                if (error != null) {
                    publication.done.completeExceptionally(error);
                } else if (publication.unsent.isEmpty() && publication.batchesOut == 0) {
                    publication.done.complete(publication.delivery);
                }
            }
        }
    }
}
