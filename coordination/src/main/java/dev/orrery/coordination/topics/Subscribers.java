package dev.orrery.coordination.topics;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Inputs;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Registration;
import dev.orrery.protocol.services.Responses;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This host's subscribers, and how far they have come in each publisher's lanes. */
public final class Subscribers {
    /** The reply to a batch that the subscribers get. A host that is past the batch replies with the next message's number. */
    private static final byte[] TAKEN = {};

    private static final int MAX_LANES = 65_536;

    private static final class Topic {
        final List<Subscriber> subscribers = new ArrayList<>();

        /** The least recently heard first. */
        final Map<LaneId, Inflow> lanes = new LinkedHashMap<>(2, 0.75f, true);

        boolean ready;
    }

    private record LaneId(String publisher, long lane) {}

    private final Platform platform;
    private final Map<String, Topic> topics = new HashMap<>(2);

    public Subscribers(Platform platform) {
        this.platform = platform;
        platform.respond(Batch.TOPIC, (publisher, in) -> receive(publisher, Batch.read(in)));
    }

    /** Runs {@code ready} once whatever is published from then on, at any host that can be reached, will come here. */
    public Registration subscribe(String topic, Subscriber subscriber, Runnable ready) {
        String name = Inputs.name(topic, "a topic");
        platform.requireJoined();
        Topic joined = topics.getOrDefault(name, new Topic());
        platform.enlist(name, responses -> {
            enlisted(joined, responses);
            ready.run();
        });
        topics.put(name, joined);
        joined.subscribers.add(subscriber);
        return () -> {
            if (joined.subscribers.remove(subscriber) && joined.subscribers.isEmpty()) {
                topics.remove(name);
                platform.withdraw(name);
            }
        };
    }

    /** Each publisher has said how far its lanes had come, so a lane that is new from here on is owed from its start. */
    private void enlisted(Topic topic, Responses responses) {
        if (topic.ready) {
            return;
        }
        Map<LaneId, Long> positions = new LinkedHashMap<>();
        responses.replies().forEach((publisher, reply) -> {
            try {
                new ByteReader(reply)
                        .list(LanePosition::read)
                        .forEach(at -> positions.put(new LaneId(publisher, at.lane()), Math.max(0, at.sent())));
            } catch (MalformedException e) {
                platform.warn("lanes", "cannot read how far " + publisher + " has published: " + e.getMessage());
            }
        });
        positions.forEach((id, sent) -> inflow(topic, id, sent));
        topic.lanes.forEach((id, inflow) -> inflow.oweFrom(positions.getOrDefault(id, 0L)));
        topic.ready = true;
    }

    private byte @Nullable [] receive(String publisher, Batch batch) {
        Topic topic = topics.get(batch.topic());
        if (topic == null) {
            return null;
        }
        // A lane whose publisher the enlistment did not reach is owed from its start too, since nothing shows
        // otherwise.
        Inflow inflow = inflow(topic, new LaneId(publisher, batch.lane()), topic.ready ? 0 : batch.settled());
        if (inflow.take(batch, batch.condition().isEmpty() || platform.matches(batch.condition()))) {
            return TAKEN;
        }
        return inflow.next() > batch.end()
                ? new ByteWriter().varint(inflow.next()).toByteArray()
                : null;
    }

    private Inflow inflow(Topic topic, LaneId id, long start) {
        Inflow inflow = topic.lanes.get(id);
        if (inflow == null) {
            inflow = new Inflow(platform, id.publisher, start, topic.subscribers);
            if (topic.ready) {
                inflow.oweFrom(start);
            }
            topic.lanes.put(id, inflow);
        }
        if (topic.lanes.size() > MAX_LANES) {
            topic.lanes.remove(topic.lanes.keySet().iterator().next());
        }
        return inflow;
    }
}
