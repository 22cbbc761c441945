package dev.orrery.protocol.services;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.overlay.RequestHandlers;
import dev.orrery.sql.Host;
import dev.orrery.sql.plan.Query;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The surveys that {@link Platform#ask} makes: each host's responder replies, and the replies come back by name.
 * Relays carry a question, so only a signature can show who put it.
 */
public final class Broadcast {
    static final String ENLIST = "enlist";

    private static final byte[] NOTHING = {};
    private static final String PURPOSE = "question";

    /** Long enough for a host's row to have spread by gossip alone. */
    private static final long NEWCOMER_MILLIS = 10_000;

    private final NodeContext context;
    private final Host host;
    private final SystemQueries systemQueries;
    private final Map<String, Platform.Responder> responders = new HashMap<>(2);
    private final Set<String> proven = new HashSet<>(2);
    private final ExpiringMap<String, Query> filters;

    /** By key, the hosts that have just enlisted, and until when they count though their rows may not show it. */
    private final ExpiringMap<String, Map<String, Long>> newcomers;

    public Broadcast(NodeContext context, Host host, SystemQueries systemQueries, RequestHandlers handlers) {
        handlers.register(RequestHandler.Kind.BROADCAST, this::read);
        this.context = context;
        this.host = host;
        this.systemQueries = systemQueries;
        this.filters = new ExpiringMap<>(context.time, 60_000, 16);
        this.newcomers = new ExpiringMap<>(context.time, NEWCOMER_MILLIS, 10_000);
    }

    void respond(String topic, Platform.Responder responder, boolean needsProof) {
        responders.put(topic, responder);
        if (needsProof) {
            proven.add(topic);
        }
    }

    RequestHandler question(Audience audience, String topic, byte[] payload) {
        return new Question(
                context.self.name(), audience.place(), audience.predicate(), audience.key(), topic, payload, null);
    }

    RequestHandler enlistment(String key) {
        return question(Audience.EVERYONE, ENLIST, new ByteWriter().text(key).toByteArray());
    }

    private RequestHandler read(ByteReader in) {
        byte[] proof = in.bytes();
        return new Question(Names.readHost(in), in.text(), in.text(), in.text(), in.text(), in.rest(), proof);
    }

    boolean matches(String predicate) {
        try {
            Query filter = filter(predicate);
            return filter == null || filter.matches(host);
        } catch (SqlException e) {
            throw new MalformedException("this host cannot test a condition: " + e.getMessage());
        }
    }

    private @Nullable Query filter(String predicate) {
        Query filter = filters.get(predicate);
        if (filter == null && !predicate.isEmpty()) {
            filter = Query.filter(predicate);
            filters.put(predicate, filter);
        }
        return filter;
    }

    private void welcome(String newcomer, String key) {
        Map<String, Long> hosts = Objects.requireNonNullElseGet(newcomers.get(key), HashMap::new);
        hosts.values().removeIf(until -> until <= context.now());
        hosts.put(newcomer, context.now() + NEWCOMER_MILLIS);
        newcomers.put(key, hosts);
    }

    private final class Question implements RequestHandler {
        private final boolean own;
        private byte @Nullable [] proof;
        private final String predicate;
        private final String sender;
        private final String place;
        private final @Nullable Query filter;
        private final String key;
        private final String topic;
        private final byte[] payload;

        /** @param proof null if this host is the sender */
        Question(
                String sender,
                String place,
                String predicate,
                String key,
                String topic,
                byte[] payload,
                byte @Nullable [] proof) {
            this.own = proof == null;
            this.sender = sender;
            this.place = place;
            this.predicate = predicate;
            this.filter = filter(predicate);
            this.key = key;
            this.topic = topic;
            this.payload = payload;
            this.proof = proof;
        }

        @Override
        public Kind kind() {
            return Kind.BROADCAST;
        }

        @Override
        public void write(ByteWriter out) {
            byte[] statement = statement();
            if (proof == null) {
                proof = proven.contains(topic) ? context.signer.sign(PURPOSE, statement) : NOTHING;
            }
            out.bytes(proof).raw(statement);
        }

        private byte[] statement() {
            return new ByteWriter()
                    .text(sender)
                    .text(place)
                    .text(predicate)
                    .text(key)
                    .text(topic)
                    .raw(payload)
                    .toByteArray();
        }

        @Override
        public boolean enters(LongFunction<Folded.@Nullable Part> states, Predicate<String> covers) {
            try {
                if (key.isEmpty()
                        || systemQueries
                                .read(SystemQuery.PRESENT, states.apply(SystemQuery.PRESENT.queryId()))
                                .containsKey(key)) {
                    return true;
                }
            } catch (OrreryException unreadable) {
                return true;
            }
            Map<String, Long> recent = newcomers.get(key);
            return recent != null && recent.keySet().stream().anyMatch(covers);
        }

        @Override
        public byte[] reply() {
            if (topic.equals(ENLIST)) {
                welcome(sender, new ByteReader(payload).text());
            }
            Platform.Responder responder = responders.get(topic);
            if (responder == null || (filter != null && !filter.matches(host)) || !isGenuine()) {
                return NOTHING;
            }
            byte[] reply = responder.respond(sender, new ByteReader(payload));
            return reply == null
                    ? NOTHING
                    : new ByteWriter().text(context.self.name()).bytes(reply).toByteArray();
        }

        private boolean isGenuine() {
            String self = context.self.name();
            boolean genuine = own
                    || !context.signer.certified()
                    || !proven.contains(topic)
                    || ((place.equals(self) || Names.isBelow(self, place))
                            && proof != null
                            && context.signer.verifies(sender, PURPOSE, statement(), proof));
            if (!genuine) {
                context.log.warn(
                        "forged",
                        "ignored a message in the name of " + sender
                                + ", which did not sign it for this host or is revoked");
            }
            return genuine;
        }

        @Override
        public byte[] merge(List<byte[]> replies) {
            return Reply.concatenate(replies);
        }
    }
}
