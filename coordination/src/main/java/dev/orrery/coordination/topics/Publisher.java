package dev.orrery.coordination.topics;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.Coverage;
import dev.orrery.api.Delivery;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.HostMemory;
import dev.orrery.base.Inputs;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Names;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.protocol.host.NodeLog;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Broadcast;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Responses;
import dev.orrery.protocol.services.Services;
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
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Broadcasts messages to a topic's subscribers. The messages to one audience form a numbered stream.
 *
 * <p>A stream sends a batch when the broadcast of the one before has returned, and what is published meanwhile makes
 * the next batch. So a lone message leaves at once, while a flood shares its packets and goes no faster than it is
 * taken.
 *
 * <p>A batch that is overdue most likely waits for a host that has died, so the next is sent without waiting, and
 * subscribers put them in order. It may instead be crossing a narrow link, so a {@link SendWindow} limits how much is on its way.
 *
 * <p>A subscriber learns of a loss from the gap before a later batch. If a stream's last batch may have missed some
 * hosts, an empty one follows when they may be back.
 */
public final class Publisher {

    private static final int QUEUE_OVERHEAD_BYTES = 128;
    private static final int MAX_IDLE_STREAMS = 1024;
    private static final long MIN_OVERDUE_MILLIS = 20;
    private static final long MAX_OVERDUE_MILLIS = 500;

    /** While messages keep coming, small batches go no oftener than this, or their cost would starve the publisher. */
    private static final long GATHER_MILLIS = 3;

    /** A batch costs about as much again as this many bytes in it do. */
    private static final double BATCH_COST_BYTES = 8 << 10;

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

    private final Scheduler scheduler;
    private final Membership membership;
    private final Broadcast broadcast;
    private final NodeLog log;
    private final HostMemory memory;
    /** The messages that wait, or are on their way. */
    private final Reservation queued;

    private final RandomGenerator random;

    /** The least recently used first. */
    private final Map<Audience, OutgoingStream> streams = new LinkedHashMap<>(2, 0.75f, true);

    private long membershipVersion;

    /** How many times the live hosts have changed, so that some may have come back. */
    private long membershipChanges;

    public Publisher(Services services) {
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.broadcast = services.broadcast();
        this.log = services.log();
        this.memory = services.context().config.hostMemory();
        this.queued = memory.open();
        this.random = services.context().random;
        broadcast.respondToJoins((subscriber, in) -> positions(subscriber, in.text()));
        membership.onChange(this::noticeMembership);
    }

    /** Publishes to the subscribers in an audience. The receivers of the result got every one of the messages. */
    public CompletableFuture<Delivery> publish(String topic, List<byte[]> messages, Audience audience) {
        Audience subscribers = audience.inGroup(Inputs.name(topic, "a topic"));
        messages.forEach(Inputs::data);
        if (messages.isEmpty()) {
            throw new OrreryException(BAD_INPUT, "publish at least one message");
        }
        memory.grow("the messages that wait to be sent", queued, queuedBytes(messages));
        Publication publication = new Publication(messages);
        streams.computeIfAbsent(subscribers, OutgoingStream::new).add(publication);
        if (streams.size() > MAX_IDLE_STREAMS
                && streams.values().iterator().next().isIdle()) {
            streams.remove(streams.keySet().iterator().next());
        }
        return publication.done;
    }

    /** A message on its way is also held in its batch's encoding. */
    private static long queuedBytes(List<byte[]> messages) {
        return messages.stream()
                .mapToLong(message -> 2L * message.length + QUEUE_OVERHEAD_BYTES)
                .sum();
    }

    /** The delivery of two messages taken together: its receivers got both. */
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

    /** Tells a subscriber how far each stream that reaches it has come, by an empty batch of each. */
    private byte @Nullable [] positions(String subscriber, String topic) {
        List<Batch> positions = streams.values().stream()
                .filter(stream -> stream.audience.group().equals(topic) && stream.reaches(subscriber))
                .map(OutgoingStream::position)
                .toList();
        return positions.isEmpty()
                ? null
                : new ByteWriter()
                        .list(positions, (batch, out) -> out.bytes(batch.encode()))
                        .toByteArray();
    }

    private void noticeMembership() {
        long version = streams.isEmpty() ? 0 : membership.version();
        if (version != membershipVersion) {
            membershipVersion = version;
            membershipChanges++;
            streams.values().forEach(stream -> stream.followUp(firstFollowUpMillis()));
        }
    }

    /** One stalled peer can lengthen the round trip by seconds, and a follow-up that comes too soon is only repeated. */
    private long firstFollowUpMillis() {
        return Math.min(membership.timing().spreadMillis(), Broadcast.TIMEOUT_MILLIS);
    }

    private final class OutgoingStream {
        private final Audience audience;
        /** Subscribers test the condition themselves. */
        private final Audience unfiltered;

        private final long id = random.nextLong();
        private final Queue<Publication> queue = new ArrayDeque<>();

        /** The first message of each batch that is on its way. */
        private final NavigableSet<Long> out = new TreeSet<>();

        private Timer overdue = Timer.NONE;
        private final SendWindow window = new SendWindow();
        private long sent;
        private double millisPerCost = MAX_OVERDUE_MILLIS / 10.0;
        private boolean timed;
        private boolean waiting;
        private boolean owesEmptyBatch;

        /** Whether some subscriber may not know how far the stream has come. */
        private boolean incomplete;

        private Timer followUp = Timer.NONE;
        private long followUpAt = Time.LONG_AGO;

        OutgoingStream(Audience audience) {
            this.audience = audience;
            this.unfiltered = new Audience(audience.place(), audience.isHost(), "", audience.group());
        }

        boolean reaches(String host) {
            return host.equals(audience.place()) || Names.isBelow(host, audience.place());
        }

        void followUp(long millis) {
            // Hosts that keep coming and going must not put it off.
            long now = scheduler.now();
            followUpAt = followUpAt > now ? Math.min(followUpAt, now + millis) : now + millis;
            followUp.cancel();
            followUp = incomplete ? scheduler.after(followUpAt - now, () -> sendEmpty(2 * millis)) : Timer.NONE;
        }

        Batch position() {
            // The batches on their way may pass that subscriber by, and it learns of that only from a later one.
            owesEmptyBatch |= !out.isEmpty();
            return batch(List.of());
        }

        boolean isIdle() {
            return queue.isEmpty() && out.isEmpty();
        }

        void add(Publication publication) {
            if (queue.isEmpty()) {
                scheduler.soon(this::advance);
            }
            queue.add(publication);
        }

        private void advance() {
            if (!queue.isEmpty() && !waiting && window.hasRoom()) {
                send();
            } else if (isIdle() && owesEmptyBatch) {
                // A subscriber may be holding back the last batch for one that will now never come.
                owesEmptyBatch = false;
                sendEmpty(firstFollowUpMillis());
            }
        }

        private void sendEmpty(long retryMillis) {
            long end = sent;
            long changesBefore = membershipChanges;
            if (isIdle()) {
                broadcast.ask(unfiltered, Batch.TOPIC, batch(List.of()).encode(), responses -> {
                    if (end == sent) {
                        review(responses, changesBefore, retryMillis);
                    }
                });
            }
        }

        /** Hosts that were missing are tried ever less often. Failed ones cost nothing until some host returns. */
        private void review(Responses responses, long changesBefore, long retryMillis) {
            // A failure that this host's tables do not show may end without their changing.
            boolean missing = !responses.missing().isEmpty() || responses.failed() > membership.countFailed();
            incomplete = missing || responses.failed() > 0 || responses.error() != null;
            if (missing) {
                followUp(retryMillis);
            } else if (incomplete && membershipChanges != changesBefore) {
                followUp(firstFollowUpMillis());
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
            List<Publication> included = new ArrayList<>();
            int bytes = 0;
            long maxBytes = window.batchBytes();
            while (!queue.isEmpty() && bytes < maxBytes) {
                Publication next = queue.element();
                included.add(next);
                next.batchesOut++;
                while (!next.unsent.isEmpty() && bytes < maxBytes) {
                    byte[] message = next.unsent.remove();
                    messages.add(message);
                    bytes += message.length + Batch.MESSAGE_OVERHEAD_BYTES;
                }
                if (next.unsent.isEmpty()) {
                    queue.remove();
                }
            }
            Batch batch = batch(messages);
            owesEmptyBatch = !out.isEmpty();
            out.add(sent);
            SendWindow.Flight flight = window.send(bytes, scheduler.now());
            sent = batch.end();
            waiting = true;
            long sentAt = scheduler.now();

            long changesBefore = membershipChanges;
            double cost = 1 + bytes / BATCH_COST_BYTES;
            long patience =
                    Math.min(MAX_OVERDUE_MILLIS, Math.max(MIN_OVERDUE_MILLIS, (long) (2 * millisPerCost * cost)));
            overdue = scheduler.after(patience, this::resume);
            broadcast.ask(unfiltered, Batch.TOPIC, batch.encode(), responses -> {
                out.remove(batch.first());
                window.returned(flight, scheduler.now());
                queued.shrink(queuedBytes(batch.messages()));
                if (responses.missing().isEmpty()) {
                    took((scheduler.now() - sentAt) / cost);
                }
                settle(included, responses);
                if (batch.end() == sent) {
                    review(responses, changesBefore, firstFollowUpMillis());
                    overdue.cancel();
                    long pause = sentAt + GATHER_MILLIS - scheduler.now();
                    waiting = pause > 0 && !queue.isEmpty() && cost < 2;
                    overdue = waiting ? scheduler.after(pause, this::resume) : Timer.NONE;
                }
                advance();
            });
        }

        private void resume() {
            waiting = false;
            advance();
        }

        /** A batch that had to go round a dead host was slow for another reason, so the estimate rises only gradually. */
        private void took(double millis) {
            millisPerCost = timed ? Math.min(millis, 1.25 * millisPerCost + 1) : millis;
            timed = true;
        }

        /** A subscriber that awaits a message beyond those sent would refuse the stream's batches for good. */
        private boolean isAhead(byte[] reply) {
            try {
                return new ByteReader(reply).varint() > sent;
            } catch (MalformedException unreadable) {
                return false;
            }
        }

        private void settle(List<Publication> included, Responses responses) {
            List<String> receivers = new ArrayList<>();
            responses.replies().forEach((host, reply) -> {
                if (reply.length == 0) {
                    receivers.add(host);
                } else if (isAhead(reply) && streams.remove(audience, this)) {
                    log.warn(
                            "stream",
                            host + " was sent false numbers for this host's messages to " + audience.group()
                                    + ", so they are numbered afresh");
                }
            });
            Delivery delivery = new Delivery(List.copyOf(receivers), responses.coverage());
            OrreryException error = responses.error();
            for (Publication publication : included) {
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
