package dev.orrery.protocol;

import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Unacknowledged messages between hosts that talk often, at the cost of one datagram each.
 *
 * <p>A first message is routed like any other, and carries its sender's address. From then on the two write to each
 * other directly. While direct messages go unanswered, a copy of each is routed too, which finds a host that has moved.
 * In a mesh, where a host may write only to its neighbours, every message is routed.
 */
public final class Posts {
    private static final String ROUTED = "post:";
    private static final long PATIENCE_MILLIS = 400;
    private static final int MAX_ROUTED_TO_ONE = 64;
    private static final int MAX_ROUTES = 4000;

    private static final class Route {
        @Nullable
        Address address;

        long unansweredSince = Time.LONG_AGO;
        long heardAt = Time.LONG_AGO;
        int routed;
    }

    private final Station station;
    private final Node node;
    private final Map<String, Node.Handler> handlers = new HashMap<>(2);
    private final Map<String, Route> routes = new LinkedHashMap<>(2, 0.75f, true);
    private boolean postedToSelf;

    Posts(Station station, Node node) {
        this.station = station;
        this.node = node;
    }

    /** Sets the handler of a topic. A message may come twice, late or never. */
    public void handle(String topic, Node.Handler handler) {
        handlers.put(topic, handler);
        node.handle(ROUTED + topic, (sender, wrapped) -> {
            ByteReader in = new ByteReader(wrapped);
            Address address = Address.read(in);
            Route route = route(sender);
            // Unless this is the copy of a direct message, its sender has no direct way here, and may have restarted.
            if (station.config.mesh() == null && station.time.since(route.heardAt) > PATIENCE_MILLIS) {
                route.address = address;
                route.unansweredSince = Time.LONG_AGO;
            }
            handler.receive(sender, in.rest());
        });
    }

    /** Sends a message that its receiver will answer. Only a {@link Node.Part} may call it, while it is polled. */
    public void ask(String to, String topic, byte[] payload) {
        post(to, topic, payload, true);
    }

    /** The same for a message that gets no answer. */
    public void tell(String to, String topic, byte[] payload) {
        post(to, topic, payload, false);
    }

    void receive(Peer from, ByteReader in) {
        // An address can pass to another host.
        boolean mine = in.text().equals(station.self.name());
        Node.Handler handler = handlers.get(in.text());
        if (mine && handler != null) {
            Route route = route(from.name());
            route.address = from.address();
            route.heardAt = station.now();
            route.unansweredSince = Time.NEVER;
            handler.receive(from.name(), in.rest());
        }
    }

    /** Whether this host has written to itself since the last call. */
    boolean takePostedToSelf() {
        boolean posted = postedToSelf;
        postedToSelf = false;
        return posted;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void post(String to, String topic, byte[] payload, boolean answered) {
        if (to.equals(station.self.name())) {
            postedToSelf = true;
            handlers.getOrDefault(topic, (sender, unread) -> {}).receive(to, payload);
            return;
        }
        Route route = route(to);
        if (route.address != null) {
            ByteWriter message = station.message(MessageType.POST).text(to).text(topic);
            if (answered) {
                station.transport.request(route.address, message.raw(payload).toByteArray());
                route.unansweredSince = Math.min(route.unansweredSince, station.now());
            } else {
                station.transport.send(route.address, message.raw(payload).toByteArray());
            }
        }
        if (!isAnswering(route) && route.routed < MAX_ROUTED_TO_ONE) {
            ByteWriter wrapped = new ByteWriter();
            station.self.address().write(wrapped);
            route.routed++;
            node.send(to, ROUTED + topic, wrapped.raw(payload).toByteArray())
                    .whenComplete((delivery, error) -> route.routed--);
        }
    }

    private boolean isAnswering(Route route) {
        return station.time.since(route.unansweredSince) <= PATIENCE_MILLIS;
    }

    private Route route(String name) {
        Route route = routes.computeIfAbsent(name, unused -> new Route());
        if (routes.size() > MAX_ROUTES) {
            routes.remove(routes.keySet().iterator().next());
        }
        return route;
    }
}
