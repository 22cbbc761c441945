package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Priority;
import dev.orrery.protocol.transport.Transfer;
import dev.orrery.protocol.transport.Transport;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One-way messages to a host by its name. Each may arrive twice, late or never.
 *
 * <p>The first message to a host whose address is unknown is routed through the overlay, and carries the sender's
 * address. From then on the two send to each other directly, at the cost of one datagram. While that seems not to work, a
 * copy of each message is routed too, which finds a host that has moved. Where hosts can reach only their neighbours,
 * every message to another host is routed.
 *
 * <p>{@link #send} and {@link #request} are for consensus and leases. They go as {@link Priority#CONTROL} on every hop, and
 * nothing slows them down, so any other traffic must use {@link #deliver}. Whoever repeats a message must first ask its
 * {@link Transmission} whether it is still on its way.
 *
 * <p>In a cluster with an authority the sender's name is proven: by the channel, or by a signature if it is routed.
 */
public final class Messenger {
    private static final String ROUTED_TOPIC = "message";
    /** No message is tried for longer, whatever its deadline. */
    static final long MAX_LIFE_MILLIS = 60_000;
    /** With any headers, a message of this size fits one packet. */
    static final int SHORT_BYTES = Transport.MAX_PACKET_BYTES - 64;
    /** After this long a silent host's address may belong to another host, whose receipts would mean nothing. */
    private static final long STALE_MILLIS = 10_000;
    /** A host that all others send to, as the hub is, must not have to shake hands with the whole fleet. */
    private static final int MAX_DIRECT_HOSTS = 256;
    /** Requests to a host that has been silent for this long are spaced out, by a tenth of the silence. */
    private static final long BACK_OFF_AFTER_MILLIS = 5_000;

    private static final long MAX_BACK_OFF_MILLIS = 2_000;
    private static final int MAX_ROUTED_TO_ONE = 16;
    private static final int MAX_ROUTES = 4000;

    /** The message, and the question that carries it. */
    private static final long ROUTED_COPIES = 2;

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

        /** How long the last routed message took to be confirmed. */
        long routedMillis = Time.NEVER;
        /** The routed copies that are on their way, counted apart so that other traffic cannot crowd out consensus. */
        int routedControl;

        int routedOthers;

        int countRouted(Priority priority) {
            return priority == Priority.CONTROL ? routedControl : routedOthers;
        }

        void addRouted(Priority priority, int copies) {
            if (priority == Priority.CONTROL) {
                routedControl += copies;
            } else {
                routedOthers += copies;
            }
        }
    }

    /** @param start where the payload begins in the buffer, whose rest it fills */
    private record Message(String to, String topic, byte[] buffer, int start, Priority priority, long deadline) {
        Message(String to, String topic, byte[] payload, Priority priority, long deadline) {
            this(to, topic, payload, 0, priority, deadline);
        }

        int size() {
            return buffer.length - start;
        }

        ByteWriter writePayload(ByteWriter out) {
            return out.raw(buffer, start, size());
        }

        /** The same, with its payload at the end of the bytes that the transport holds and counts. */
        Message sharing(byte[] direct) {
            return new Message(to, topic, direct, direct.length - size(), priority, deadline);
        }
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

    /** Sends a message once. One that needs several packets is delivered. */
    public Transmission send(String to, String topic, byte[] payload) {
        return sendOnce(new Message(to, topic, payload, Priority.CONTROL, context.now() + MAX_LIFE_MILLIS), false);
    }

    /**
     * The same, for a sender that repeats the message until the host sends something back. While the host stays silent,
     * more and more of the repeats are dropped.
     *
     * @param deadline the time after which it is of no use, or {@link Time#NEVER}
     */
    public Transmission request(String to, String topic, byte[] payload, long deadline) {
        return sendOnce(new Message(to, topic, payload, Priority.CONTROL, bounded(deadline)), true);
    }

    /**
     * Keeps trying until the host has the message, or has been silent for some seconds.
     *
     * @param deadline the time after which it is of no use, or {@link Time#NEVER}
     */
    public Transmission deliver(String to, String topic, byte[] payload, Priority priority, long deadline) {
        Message message = new Message(to, topic, payload, priority, bounded(deadline));
        Transmission sent = new Transmission();
        if (!sentToSelf(message) && context.now() < deadline) {
            deliver(routeTo(to), message, direct(message), sent);
        }
        return sent;
    }

    /** By the round trip to the farthest of these hosts. For one that has not been reached yet, the farthest known host stands in. */
    public ServiceTiming timing(Collection<String> hosts) {
        long farthest = 0;
        long routed = hosts.isEmpty() ? Time.NEVER : 0;
        for (String host : hosts) {
            Route route = routes.get(host);
            if (route != null && route.address != null) {
                farthest = Math.max(farthest, context.transport.roundTripMillis(route.address));
            } else if (!host.equals(context.self.name())) {
                routed = Math.max(
                        routed, route == null || membership.reachesAllDirectly() ? Time.NEVER : route.routedMillis);
            }
        }
        // A routed message may have waited for a tree, so its time only shows that a host is nearer than the farthest.
        routed = routed == 0 ? 0 : Math.min(routed, membership.timing().roundTripMillis());
        return new ServiceTiming(context.config.failureTimeoutMillis(), Math.max(farthest, routed));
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
            if (membership.reachesAllDirectly() && context.time.since(route.heardAt) > detourMillis(route.address)) {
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

    private long bounded(long deadline) {
        return Math.min(deadline, context.now() + MAX_LIFE_MILLIS);
    }

    /** How long a direct message may go unanswered before a copy is routed. */
    private long detourMillis(@Nullable Address address) {
        return new ServiceTiming(
                        context.config.failureTimeoutMillis(),
                        address == null ? 0 : context.transport.roundTripMillis(address))
                .detourMillis();
    }

    private Transmission sendOnce(Message message, boolean expectsAnswer) {
        Transmission sent = new Transmission();
        if (sentToSelf(message)) {
            return sent;
        }
        Route route = routeTo(message.to);
        long detourMillis = detourMillis(route.address);
        boolean silent = context.time.since(route.unansweredSince) > detourMillis;
        if (silent && route.foundFailedAt > route.heardAt) {
            // A sender may repeat itself many times a second, so a failed host gets only empty probes.
            if (route.routedControl == 0 && context.time.since(route.foundFailedAt) >= detourMillis) {
                sendRouted(
                        route,
                        new Message(message.to, "", new byte[0], message.priority, message.deadline),
                        true,
                        new Transmission());
            }
        } else if (!expectsAnswer
                || route.backOffs
                        .computeIfAbsent(message.topic, unused -> new BackOff())
                        .allows(context.now())) {
            byte[] bytes = direct(message);
            if (bytes.length > SHORT_BYTES) {
                deliver(route, message, bytes, sent);
            } else if (route.address == null) {
                routeIfRoom(route, message, true, sent);
            } else {
                sendDatagram(route, route.address, bytes, expectsAnswer);
                if (silent && context.time.since(route.routedAt) >= detourMillis) {
                    route.routedAt = context.now();
                    // This copy must not hold up the datagram's repeats.
                    routeIfRoom(route, message, true, new Transmission());
                }
            }
        }
        return sent;
    }

    private void sendDatagram(Route route, Address address, byte[] bytes, boolean expectsAnswer) {
        if (expectsAnswer) {
            context.transport.request(address, bytes);
            route.unansweredSince = Math.min(route.unansweredSince, context.now());
        } else {
            context.transport.send(address, bytes);
        }
    }

    private void deliver(Route route, Message original, byte[] bytes, Transmission sent) {
        Message message = original.sharing(bytes);
        boolean heard = context.time.since(route.heardAt) < STALE_MILLIS;
        Address peer = heard ? null : membership.addressOfPeer(message.to);
        Address address = peer == null && (invites() || heard) ? route.address : peer;
        boolean fresh = heard || peer != null || context.time.since(route.introducedAt) < STALE_MILLIS;
        if (address != null && fresh) {
            sent.direct = context.transport
                    .deliver(address, bytes, message.priority)
                    .deadline(message.deadline)
                    .onReceived(() -> receivedAt(address, route, message, sent))
                    .onFailed(failure -> {
                        sent.directEnded();
                        if (failure == Transfer.Failure.TIMED_OUT) {
                            detour(route, message, sent);
                        }
                    });
            detourWhenSilent(route, address, message, sent);
        } else {
            sendRouted(route, message, invites(), sent);
            if (address != null && bytes.length <= SHORT_BYTES) {
                sent.direct = context.transport
                        .deliver(address, bytes, message.priority)
                        .deadline(message.deadline);
            }
        }
    }

    /** If another host has taken the address, it acknowledges the message and then drops it. */
    private void receivedAt(Address address, Route route, Message message, Transmission sent) {
        sent.directEnded();
        Peer peer = context.transport.peerAt(address);
        if (peer != null && peer.name().equals(message.to)) {
            sent.end();
        } else {
            detour(route, message, sent);
        }
    }

    /** While the host acknowledges anything, the message is only waiting its turn, and a copy would lengthen the queue. */
    private void detourWhenSilent(Route route, Address address, Message message, Transmission sent) {
        long since = context.now();
        sent.detour = context.scheduler.after(detourMillis(address), () -> {
            if (context.transport.acknowledgedAt(address) > since) {
                detourWhenSilent(route, address, message, sent);
            } else {
                detour(route, message, sent);
            }
        });
    }

    private void detour(Route route, Message message, Transmission sent) {
        if (!sent.wasRouted && context.now() < message.deadline) {
            routeIfRoom(route, message, invites(), sent);
        }
    }

    /** A few routed copies are enough to find a host that has moved. */
    private void routeIfRoom(Route route, Message message, boolean invite, Transmission sent) {
        if (route.countRouted(message.priority) < MAX_ROUTED_TO_ONE) {
            sendRouted(route, message, invite, sent);
        }
    }

    /** @param invite whether to give this host's address, so that the other may send directly from then on */
    private void sendRouted(Route route, Message message, boolean invite, Transmission sent) {
        Reservation held = context.config.memory().open();
        long bytes = ROUTED_COPIES * message.size();
        if (message.priority == Priority.CONTROL || bytes <= MemoryMeter.SMALL_BYTES) {
            held.resize(bytes);
        } else if (!held.tryResize(bytes)) {
            context.config.memory().countRefusal();
            return;
        }
        ByteWriter out = new ByteWriter().bool(invite);
        if (invite) {
            context.self.address().write(out);
        }
        byte[] question = message.writePayload(out.text(message.topic)).toByteArray();
        route.addRouted(message.priority, 1);
        sent.wasRouted = true;
        sent.routed = true;
        long sentAt = context.now();
        broadcast.ask(
                Audience.host(message.to),
                ROUTED_TOPIC,
                question,
                message.priority,
                message.deadline - context.now(),
                responses -> {
                    held.close();
                    route.addRouted(message.priority, -1);
                    route.foundFailedAt =
                            responses.hosts() == 0 && responses.failed() > 0 ? context.now() : Time.LONG_AGO;
                    sent.routed = false;
                    if (responses.hosts() > 0) {
                        route.routedMillis = context.time.since(sentAt);
                        sent.end();
                    }
                });
    }

    private boolean invites() {
        return routes.size() <= MAX_DIRECT_HOSTS;
    }

    private boolean sentToSelf(Message message) {
        boolean self = message.to.equals(context.self.name());
        if (self) {
            byte[] payload =
                    message.writePayload(new ByteWriter(message.size())).toByteArray();
            context.scheduler.soon(() -> dispatch(message.topic, message.to, new ByteReader(payload)));
        }
        return self;
    }

    private byte[] direct(Message message) {
        return message.writePayload(
                        context.message(MessageType.DIRECT).text(message.to).text(message.topic))
                .toByteArray();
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
