package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Messages from one host to another. Each may come twice, late or never.
 *
 * <p>A first message is routed like a question, and carries its sender's address. From then on the two write to each
 * other directly, at the cost of one datagram. While that seems not to work, a copy of each is routed too, which finds a
 * host that has moved. In a mesh, where a host may write only to its neighbours, a message to any other is routed.
 *
 * <p>In a cluster with an authority the sender's name is proven: by the channel, or if it is routed by a signature.
 */
public final class Posts {
    private static final String ROUTED = "post";
    private static final String REPLY = "reply";
    private static final long PATIENCE_MILLIS = 400;

    /** After this long a silent host's address may be another's, whose receipts would mean nothing. */
    private static final long STALE_MILLIS = 10_000;

    /** A host that all others deliver to, as the hub is, must not have to shake hands with the whole fleet. */
    private static final int MAX_INVITED = 256;

    private static final int MAX_ROUTED_TO_ONE = 64;
    private static final int MAX_ROUTES = 4000;

    /** Is called on the node's thread. May throw {@link MalformedException}. */
    public interface Recipient {
        void receive(String sender, ByteReader message);
    }

    private static final class Route {
        @Nullable
        Address address;

        long unansweredSince = Time.LONG_AGO;
        long heardAt = Time.LONG_AGO;
        long introducedAt = Time.LONG_AGO;
        long foundFailedAt = Time.LONG_AGO;
        long routedAt = Time.LONG_AGO;
        int routed;
    }

    private final NodeContext context;
    private final Platform platform;
    private final Map<String, Recipient> topics = new HashMap<>(2);
    private final Map<Long, Recipient> boxes = new HashMap<>(2);
    private final Map<String, Route> routes = new LinkedHashMap<>(2, 0.75f, true);

    Posts(NodeContext context, Platform platform) {
        this.context = context;
        this.platform = platform;
        platform.respondToProven(ROUTED, this::receiveRouted);
        handle(REPLY, (sender, in) -> hand(boxes.get(in.fixed64()), sender, in));
    }

    public void handle(String topic, Recipient recipient) {
        topics.put(topic, recipient);
    }

    /** Sends a message once, for a sender that repeats it until it is answered. */
    public void ask(String to, String topic, byte[] payload) {
        post(to, topic, payload, true);
    }

    /** The same for a message that gets no answer. */
    public void tell(String to, String topic, byte[] payload) {
        post(to, topic, payload, false);
    }

    /** Sends a message again and again for some seconds, until its host has it. */
    public void deliver(String to, String topic, byte[] payload) {
        if (postedToSelf(to, topic, payload)) {
            return;
        }
        Route route = routeTo(to);
        boolean invite = routes.size() <= MAX_INVITED;
        boolean fresh = context.time.since(Math.max(route.heardAt, route.introducedAt)) < STALE_MILLIS;
        Address address = invite || context.time.since(route.heardAt) < STALE_MILLIS ? route.address : null;
        Runnable detour = () -> sendRouted(to, topic, payload, invite, unused -> {});
        Timer unreceipted = platform.after(address != null && fresh ? PATIENCE_MILLIS : 0, detour);
        if (address != null) {
            context.transport.deliver(address, direct(to, topic, payload), fresh ? unreceipted::cancel : () -> {});
        }
    }

    /** Returns a box for replies that come later than a question's own, as they wait for a disk, a program or others. */
    public long open(Recipient recipient) {
        long box = context.random.nextLong();
        boxes.put(box, recipient);
        return box;
    }

    public void close(long box) {
        boxes.remove(box);
    }

    /** Delivers to a box that another host has opened. */
    public void reply(String to, long box, Consumer<ByteWriter> content) {
        ByteWriter out = new ByteWriter().fixed64(box);
        content.accept(out);
        deliver(to, REPLY, out.toByteArray());
    }

    public void receive(Peer from, ByteReader in) {
        // An address can pass to another host.
        if (in.text().equals(context.self.name())) {
            Route route = route(from.name());
            route.address = from.address();
            route.heardAt = context.now();
            route.unansweredSince = Time.NEVER;
            hand(topics.get(in.text()), from.name(), in);
        }
    }

    private byte @Nullable [] receiveRouted(String sender, ByteReader in) {
        if (in.bool()) {
            Address address = Address.read(in);
            Route route = route(sender);
            // Unless this is the copy of a direct message, its sender has no direct way here, and may have restarted.
            if (!platform.isMesh() && context.time.since(route.heardAt) > PATIENCE_MILLIS) {
                route.address = address;
                route.introducedAt = context.now();
                route.unansweredSince = Time.LONG_AGO;
            }
        }
        hand(topics.get(in.text()), sender, in);
        return null;
    }

    private static void hand(@Nullable Recipient recipient, String sender, ByteReader message) {
        if (recipient != null) {
            recipient.receive(sender, message);
        }
    }

    private void post(String to, String topic, byte[] payload, boolean answered) {
        if (postedToSelf(to, topic, payload)) {
            return;
        }
        Route route = routeTo(to);
        boolean silent = context.time.since(route.unansweredSince) > PATIENCE_MILLIS;
        if (silent && route.foundFailedAt > route.heardAt) {
            // A sender may repeat itself many times a second, so a failed host gets only empty probes.
            if (route.routed == 0 && context.time.since(route.foundFailedAt) >= PATIENCE_MILLIS) {
                sendCounted(route, to, "", new byte[0]);
            }
            return;
        }
        if (route.address != null && answered) {
            // The transport repeats a large message by itself, so copies for a dead host would pile up.
            if (!silent || !context.transport.sendingTo(route.address)) {
                context.transport.request(route.address, direct(to, topic, payload));
            }
            route.unansweredSince = Math.min(route.unansweredSince, context.now());
        } else if (route.address != null) {
            context.transport.send(route.address, direct(to, topic, payload));
        }
        boolean due = route.address == null || context.time.since(route.routedAt) >= PATIENCE_MILLIS;
        if (silent && due && route.routed < MAX_ROUTED_TO_ONE) {
            route.routedAt = context.now();
            sendCounted(route, to, topic, payload);
        }
    }

    private void sendCounted(Route route, String to, String topic, byte[] payload) {
        route.routed++;
        sendRouted(to, topic, payload, true, responses -> {
            route.routed--;
            route.foundFailedAt = responses.hosts() == 0 && responses.failed() > 0 ? context.now() : Time.LONG_AGO;
        });
    }

    private boolean postedToSelf(String to, String topic, byte[] payload) {
        boolean self = to.equals(context.self.name());
        if (self) {
            platform.soon(() -> hand(topics.get(topic), to, new ByteReader(payload)));
        }
        return self;
    }

    private byte[] direct(String to, String topic, byte[] payload) {
        return context.message(MessageType.POST)
                .text(to)
                .text(topic)
                .raw(payload)
                .toByteArray();
    }

    private void sendRouted(String to, String topic, byte[] payload, boolean invite, Consumer<Responses> over) {
        ByteWriter out = new ByteWriter().bool(invite);
        if (invite) {
            context.self.address().write(out);
        }
        platform.ask(Audience.host(to), ROUTED, out.text(topic).raw(payload).toByteArray(), over);
    }

    private Route routeTo(String name) {
        Route route = route(name);
        if (platform.isMesh()) {
            route.address = platform.addressOfPeer(name);
            route.unansweredSince = route.address == null ? Time.LONG_AGO : route.unansweredSince;
        }
        return route;
    }

    private Route route(String name) {
        Route route = routes.computeIfAbsent(name, unused -> new Route());
        if (routes.size() > MAX_ROUTES) {
            routes.remove(routes.keySet().iterator().next());
        }
        return route;
    }
}
