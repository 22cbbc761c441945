package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Priority;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One-way messages to a host by its name. Each may arrive twice, late or never.
 *
 * <p>The first message to a host whose address is unknown is routed through the overlay, and carries the sender's
 * address. From then on the two send to each other directly, at the cost of one datagram. While that seems not to work, a
 * copy of each message is routed too, which finds a host that has moved. Where hosts can reach only their neighbours,
 * every message to another host is routed.
 *
 * <p>In a cluster with an authority the sender's name is proven: by the channel, or by a signature if it is routed.
 */
public final class Messenger {
    private static final String ROUTED_TOPIC = "message";
    /** How long a direct message may go unanswered before a copy is routed. */
    private static final long PATIENCE_MILLIS = 400;
    /** After this long a silent host's address may belong to another host, whose receipts would mean nothing. */
    private static final long STALE_MILLIS = 10_000;
    /** A host that all others send to, as the hub is, must not have to shake hands with the whole fleet. */
    private static final int MAX_DIRECT_HOSTS = 256;
    /** Requests to a host that has been silent for this long are spaced out, by a tenth of the silence. */
    private static final long BACK_OFF_AFTER_MILLIS = 5_000;

    private static final long MAX_BACK_OFF_MILLIS = 2_000;
    private static final int MAX_ROUTED_TO_ONE = 16;
    private static final int MAX_ROUTES = 4000;

    /** Is called on the node's thread. May throw {@link MalformedException}. */
    public interface Recipient {
        void receive(String sender, ByteReader message);
    }

    /** What is known of the way to one host. */
    private static final class Route {
        /** By topic, the requests that were made since the host last sent anything, directly or routed. */
        final Map<String, BackOff> backOffs = new HashMap<>(2);

        @Nullable
        Address address;
        /** When the first direct request was sent that has had no direct answer. */
        long unansweredSince = Time.LONG_AGO;
        /** When the last direct message came. */
        long heardAt = Time.LONG_AGO;
        /** When a routed message last gave the address. */
        long introducedAt = Time.LONG_AGO;

        long foundFailedAt = Time.LONG_AGO;
        long routedAt = Time.LONG_AGO;
        int routedInFlight;
    }

    /** Spaces out a stream of requests that gets no answer. A stream that pauses starts afresh. */
    private static final class BackOff {
        private long silentSince;
        private long triedAt = Time.LONG_AGO;
        private long sentAt;

        boolean allows(long now) {
            silentSince = now - triedAt > BACK_OFF_AFTER_MILLIS ? now : silentSince;
            triedAt = now;
            long silence = now - silentSince;
            if (silence >= BACK_OFF_AFTER_MILLIS && now - sentAt < Math.min(silence / 10, MAX_BACK_OFF_MILLIS)) {
                return false;
            }
            sentAt = now;
            return true;
        }
    }

    private final NodeContext context;
    private final Membership membership;
    private final Broadcast broadcast;
    private final Map<String, Recipient> recipients = new HashMap<>(2);
    private final ExpiringMap<String, Route> routes = ExpiringMap.leastRecentlyUsed(MAX_ROUTES);

    public Messenger(NodeContext context, Membership membership, Broadcast broadcast) {
        this.context = context;
        this.membership = membership;
        this.broadcast = broadcast;
        broadcast.respondToSigned(ROUTED_TOPIC, this::receiveRouted);
    }

    public void handle(String topic, Recipient recipient) {
        recipients.put(topic, recipient);
    }

    /** Sends a message once. */
    public void send(String to, String topic, byte[] payload) {
        sendOnce(to, topic, payload, false);
    }

    /**
     * The same, for a sender that repeats the message until the host sends something back. While the host stays silent,
     * more and more of the repeats are dropped.
     */
    public void request(String to, String topic, byte[] payload) {
        sendOnce(to, topic, payload, true);
    }

    /** Sends a message again and again for some seconds, until the host has it. */
    public void deliver(String to, String topic, byte[] payload) {
        if (sentToSelf(to, topic, payload)) {
            return;
        }
        Route route = routeTo(to);
        boolean invite = routes.size() <= MAX_DIRECT_HOSTS;
        boolean heard = context.time.since(route.heardAt) < STALE_MILLIS;
        Address peer = heard ? null : membership.addressOfPeer(to);
        Address address = peer == null && (invite || heard) ? route.address : peer;
        boolean fresh = heard || peer != null || context.time.since(route.introducedAt) < STALE_MILLIS;
        Timer detour = address != null && fresh
                ? context.scheduler.after(PATIENCE_MILLIS, () -> routeCopy(route, to, topic, payload))
                : context.scheduler.after(0, () -> sendRouted(to, topic, payload, invite, unused -> {}));
        if (address != null) {
            context.transport
                    .deliver(address, direct(to, topic, payload), Priority.BULK)
                    .onReceived(fresh ? detour::cancel : () -> {});
        }
    }

    /** Takes a direct message. */
    public void receive(Peer from, ByteReader in) {
        // An address can pass to another host, so the message names the one that it is for.
        if (in.text().equals(context.self.name())) {
            Route route = route(from.name());
            route.address = from.address();
            route.heardAt = context.now();
            route.unansweredSince = Time.NEVER;
            route.backOffs.clear();
            dispatch(in.text(), from.name(), in);
        }
    }

    private byte @Nullable [] receiveRouted(String sender, ByteReader in) {
        if (in.bool()) {
            Address address = Address.read(in);
            Route route = route(sender);
            // Unless this is the copy of a direct message, its sender has no direct way here, and may have restarted.
            if (membership.reachesAllDirectly() && context.time.since(route.heardAt) > PATIENCE_MILLIS) {
                route.address = address;
                route.introducedAt = context.now();
                route.unansweredSince = Time.LONG_AGO;
            }
        }
        Route known = routes.get(sender);
        if (known != null) {
            known.backOffs.clear();
        }
        dispatch(in.text(), sender, in);
        return null;
    }

    private void dispatch(String topic, String sender, ByteReader message) {
        Recipient recipient = recipients.get(topic);
        if (recipient != null) {
            recipient.receive(sender, message);
        }
    }

    private void sendOnce(String to, String topic, byte[] payload, boolean expectsAnswer) {
        if (sentToSelf(to, topic, payload)) {
            return;
        }
        Route route = routeTo(to);
        boolean silent = context.time.since(route.unansweredSince) > PATIENCE_MILLIS;
        if (silent && route.foundFailedAt > route.heardAt) {
            // A sender may repeat itself many times a second, so a failed host gets only empty probes.
            if (route.routedInFlight == 0 && context.time.since(route.foundFailedAt) >= PATIENCE_MILLIS) {
                sendCounted(route, to, "", new byte[0]);
            }
        } else if (!expectsAnswer
                || route.backOffs
                        .computeIfAbsent(topic, unused -> new BackOff())
                        .allows(context.now())) {
            sendDirect(route, direct(to, topic, payload), expectsAnswer, silent);
            boolean due = route.address == null || context.time.since(route.routedAt) >= PATIENCE_MILLIS;
            if (silent && due && route.routedInFlight < MAX_ROUTED_TO_ONE) {
                route.routedAt = context.now();
                sendCounted(route, to, topic, payload);
            }
        }
    }

    private void sendDirect(Route route, byte[] message, boolean expectsAnswer, boolean silent) {
        if (route.address != null && expectsAnswer) {
            // The transport repeats a large message by itself, so copies for a dead host would pile up.
            if (!silent || !context.transport.sendingTo(route.address)) {
                context.transport.request(route.address, message);
            }
            route.unansweredSince = Math.min(route.unansweredSince, context.now());
        } else if (route.address != null) {
            context.transport.send(route.address, message);
        }
    }

    /** The transport is still repeating the direct message, and a few routed copies are enough to find a host that has moved. */
    private void routeCopy(Route route, String to, String topic, byte[] payload) {
        if (route.routedInFlight < MAX_ROUTED_TO_ONE) {
            route.routedInFlight++;
            sendRouted(to, topic, payload, routes.size() <= MAX_DIRECT_HOSTS, unused -> route.routedInFlight--);
        }
    }

    private void sendCounted(Route route, String to, String topic, byte[] payload) {
        route.routedInFlight++;
        sendRouted(to, topic, payload, true, responses -> {
            route.routedInFlight--;
            route.foundFailedAt = responses.hosts() == 0 && responses.failed() > 0 ? context.now() : Time.LONG_AGO;
        });
    }

    private boolean sentToSelf(String to, String topic, byte[] payload) {
        boolean self = to.equals(context.self.name());
        if (self) {
            context.scheduler.soon(() -> dispatch(topic, to, new ByteReader(payload)));
        }
        return self;
    }

    private byte[] direct(String to, String topic, byte[] payload) {
        return context.message(MessageType.DIRECT)
                .text(to)
                .text(topic)
                .raw(payload)
                .toByteArray();
    }

    /** @param invite whether to give this host's address, so that the other may send directly from then on */
    private void sendRouted(String to, String topic, byte[] payload, boolean invite, Consumer<Responses> done) {
        ByteWriter out = new ByteWriter().bool(invite);
        if (invite) {
            context.self.address().write(out);
        }
        broadcast.ask(
                Audience.host(to), ROUTED_TOPIC, out.text(topic).raw(payload).toByteArray(), done);
    }

    private Route routeTo(String name) {
        Route route = route(name);
        if (!membership.reachesAllDirectly()) {
            route.address = membership.addressOfPeer(name);
            route.unansweredSince = route.address == null ? Time.LONG_AGO : route.unansweredSince;
        }
        return route;
    }

    private Route route(String name) {
        return routes.computeIfAbsent(name, unused -> new Route());
    }
}
