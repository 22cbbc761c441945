package dev.orrery.coordination.topics;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Inputs;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Timer;
import dev.orrery.protocol.host.NodeLog;
import dev.orrery.protocol.services.Broadcast;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Registration;
import dev.orrery.protocol.services.Responses;
import dev.orrery.protocol.services.Services;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This host's subscribers, and how far they have come in each publisher's streams. */
public final class Subscribers {
    /** The reply to a batch that the subscribers get. A host that is past the batch replies with the next message's number. */
    private static final byte[] TAKEN = {};

    private static final int MAX_STREAMS = 65_536;

    private static final class Topic {
        final List<Subscriber> subscribers = new ArrayList<>();

        final ExpiringMap<StreamId, IncomingStream> streams = ExpiringMap.leastRecentlyUsed(MAX_STREAMS);
        /** Whether the first announcement has come back. */
        boolean ready;
        /** How many hosts the last announcement missed because they had failed. */
        long failedHosts;

        Timer reannouncement = Timer.NONE;
    }

    record StreamId(String publisher, long stream) {}

    private final Scheduler scheduler;
    private final MemoryBudget memory;
    private final Membership membership;
    private final Broadcast broadcast;
    private final NodeLog log;
    private final Map<String, Topic> topics = new HashMap<>(2);

    public Subscribers(Services services) {
        this.scheduler = services.scheduler();
        this.memory = services.context().config.memory();
        this.membership = services.membership();
        this.broadcast = services.broadcast();
        this.log = services.log();
        broadcast.respond(Batch.TOPIC, (publisher, in) -> receive(publisher, Batch.read(in)));
        membership.onChange(this::noticeReturns);
    }

    /** Runs {@code ready} once whatever is published from then on, at any host that can be reached, will come here. */
    public Registration subscribe(String topic, Subscriber subscriber, Runnable ready) {
        String name = Inputs.name(topic, "a topic");
        membership.requireJoined();
        Topic joined = topics.getOrDefault(name, new Topic());
        broadcast.joinGroup(name, responses -> {
            announced(name, joined, responses, membership.timing().spreadMillis());
            ready.run();
        });
        topics.put(name, joined);
        joined.subscribers.add(subscriber);
        return () -> {
            if (joined.subscribers.remove(subscriber) && joined.subscribers.isEmpty()) {
                topics.remove(name);
                joined.reannouncement.cancel();
                broadcast.leaveGroup(name);
            }
        };
    }

    /**
     * A host that an announcement missed may skip this one when it publishes, and never know. So the announcement is
     * repeated: ever less often while live hosts are missing, and for failed hosts only when fewer have failed.
     */
    private void announced(String name, Topic topic, Responses responses, long retryMillis) {
        if (!topic.equals(topics.get(name))) {
            return;
        }
        learnPositions(topic, responses);
        topic.failedHosts = responses.failed();
        if (responses.error() != null
                || !responses.missing().isEmpty()
                || responses.failed() > membership.countFailed()) {
            announceAgain(name, topic, retryMillis);
        }
    }

    private void noticeReturns() {
        topics.forEach((name, topic) -> {
            if (topic.failedHosts > 0 && membership.countFailed() < topic.failedHosts) {
                topic.failedHosts = 0;
                announceAgain(name, topic, membership.timing().spreadMillis());
            }
        });
    }

    private void announceAgain(String name, Topic topic, long afterMillis) {
        topic.reannouncement.cancel();
        topic.reannouncement = scheduler.after(afterMillis, () -> {
            if (!membership.hasLeft()) {
                broadcast.joinGroup(name, responses -> announced(name, topic, responses, 2 * afterMillis));
            }
        });
    }

    /** The first positions are where the subscription begins. Later ones show what it has missed. */
    private void learnPositions(Topic topic, Responses responses) {
        Map<StreamId, Batch> positions = new LinkedHashMap<>();
        responses.replies().forEach((publisher, reply) -> {
            try {
                new ByteReader(reply)
                        .list(in -> Batch.read(new ByteReader(in.bytes())))
                        .forEach(batch -> positions.put(new StreamId(publisher, batch.stream()), batch));
            } catch (MalformedException e) {
                log.warn("streams", "cannot read how far " + publisher + " has published: " + e.getMessage());
            }
        });
        if (topic.ready) {
            positions.forEach((id, batch) -> receivePosition(id.publisher, batch));
            return;
        }
        positions.forEach((id, batch) -> incoming(topic, id, batch.first()).reportLossesFrom(batch.first()));
        topic.streams.values().stream()
                .filter(incoming -> !positions.containsKey(incoming.id))
                .forEach(incoming -> incoming.reportLossesFrom(0));
        topic.ready = true;
    }

    private void receivePosition(String publisher, Batch batch) {
        try {
            receive(publisher, batch);
        } catch (MalformedException e) {
            log.warn("streams", "cannot tell what was missed from " + publisher + ": " + e.getMessage());
        }
    }

    private byte @Nullable [] receive(String publisher, Batch batch) {
        Topic topic = topics.get(batch.topic());
        if (topic == null) {
            return null;
        }
        // If the announcement did not reach this publisher, any of its messages may be newer than the subscription, so
        // all that were missed count as lost.
        IncomingStream incoming =
                incoming(topic, new StreamId(publisher, batch.stream()), topic.ready ? 0 : batch.settled());
        if (incoming.take(batch, batch.condition().isEmpty() || broadcast.matches(batch.condition()))) {
            return TAKEN;
        }
        return incoming.next() > batch.end()
                ? new ByteWriter().varint(incoming.next()).toByteArray()
                : null;
    }

    private IncomingStream incoming(Topic topic, StreamId id, long start) {
        IncomingStream incoming = topic.streams.get(id);
        if (incoming == null) {
            incoming = new IncomingStream(scheduler, id, start, topic.subscribers, memory);
            if (topic.ready) {
                incoming.reportLossesFrom(start);
            }
            topic.streams.put(id, incoming);
        }

        return incoming;
    }
}
