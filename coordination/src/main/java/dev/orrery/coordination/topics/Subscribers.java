package dev.orrery.coordination.topics;

import dev.orrery.coordination.support.Inputs;
import dev.orrery.protocol.Platform;
import dev.orrery.protocol.Watch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This host's subscribers, and how far they have come in each publisher's lanes. */
public final class Subscribers {
    private static final byte[] TAKEN = {};
    private static final int MAX_LANES = 65_536;

    private static final class Topic {
        final List<Subscriber> subscribers = new ArrayList<>();

        /** The least recently heard first. */
        final Map<LaneId, Inflow> lanes = new LinkedHashMap<>(2, 0.75f, true);
    }

    private record LaneId(String publisher, long lane) {}

    private final Platform platform;
    private final Map<String, Topic> topics = new HashMap<>(2);

    public Subscribers(Platform platform) {
        this.platform = platform;
        platform.respond(Batch.TOPIC, (publisher, in) -> receive(publisher, Batch.read(in)));
    }

    /** Runs {@code ready} once whatever is published from then on, at any host that can be reached, will come here. */
    public Watch subscribe(String topic, Subscriber subscriber, Runnable ready) {
        String name = Inputs.name(topic, "a topic");
        platform.requireJoined();
        platform.enlist(name, unused -> ready.run());
        Topic joined = topics.computeIfAbsent(name, unused -> new Topic());
        joined.subscribers.add(subscriber);
        return () -> {
            if (joined.subscribers.remove(subscriber) && joined.subscribers.isEmpty()) {
                topics.remove(name);
                platform.withdraw(name);
            }
        };
    }

    private byte @Nullable [] receive(String publisher, Batch batch) {
        Topic topic = topics.get(batch.topic());
        if (topic == null) {
            return null;
        }
        Inflow inflow = topic.lanes.computeIfAbsent(
                new LaneId(publisher, batch.lane()),
                unused -> new Inflow(platform, publisher, batch.settled(), topic.subscribers));
        if (topic.lanes.size() > MAX_LANES) {
            topic.lanes.remove(topic.lanes.keySet().iterator().next());
        }
        return inflow.take(batch) ? TAKEN : null;
    }
}
