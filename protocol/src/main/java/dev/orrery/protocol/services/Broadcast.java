package dev.orrery.protocol.services;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Names;
import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.protocol.transport.Priority;
import dev.orrery.sql.Host;
import dev.orrery.sql.plan.Query;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Asks a question of many hosts. It travels through the overlay, each host's responder answers it, and the replies come
 * back by host name. Other hosts relay the question, so only a signature can show who asked it.
 */
public final class Broadcast {
    /** The longest that {@link #ask} takes. */
    public static final long TIMEOUT_MILLIS = Overlay.ASK_MILLIS;

    private static final String JOIN_TOPIC = "join group";
    private static final byte[] NOTHING = {};
    private static final String PURPOSE = "question";
    private static final EnumCodes<Priority> PRIORITIES =
            new EnumCodes<>(Priority.BULK, Map.of(0, Priority.BULK, 1, Priority.STATE, 2, Priority.CONTROL));

    /** Long enough for a host's row to have spread by gossip alone. */
    private static final long NEW_MEMBER_MILLIS = 10_000;

    /** Answers one topic's questions at once. A question can come twice, since it is sent again when a relay seems dead. */
    public interface Responder {
        /** Null gives no reply. May throw {@link MalformedException}. */
        byte @Nullable [] respond(String sender, ByteReader payload);
    }

    private final NodeContext context;
    private final Overlay overlay;
    private final Membership membership;
    private final Host host;
    private final Notices notices;
    private final Map<String, Responder> responders = new HashMap<>(2);
    private final Set<String> signedTopics = new HashSet<>(2);
    private final QueryCache filters;

    /**
     * By group, the hosts that have just joined it, and until when they count as members though their rows may not show
     * it.
     */
    private final ExpiringMap<String, Map<String, Long>> newMembers;

    public Broadcast(NodeContext context, Overlay overlay, Membership membership, Host host, Notices notices) {
        this.overlay = overlay;
        this.membership = membership;
        this.context = context;
        this.host = host;
        this.notices = notices;
        this.filters = new QueryCache(context, Query::filter);
        this.newMembers = new ExpiringMap<>(context.time, NEW_MEMBER_MILLIS, 10_000);
    }

    /** Any member can ask such a question in the name of another. */
    public void respond(String topic, Responder responder) {
        responders.put(topic, responder);
    }

    /**
     * The same for questions whose sender matters. Where there is an authority they are signed, which costs the sender
     * and each host that responds about a millisecond. The sender must have registered the topic in this way too.
     */
    public void respondToSigned(String topic, Responder responder) {
        respond(topic, responder);
        signedTopics.add(topic);
    }

    /** Calls back exactly once, and never before it returns. */
    public void ask(Audience audience, String topic, byte[] payload, Consumer<Responses> done) {
        ask(audience, topic, payload, Priority.BULK, TIMEOUT_MILLIS, done);
    }

    /**
     * The same, with more said about how it travels.
     *
     * @param priority of the question and its replies, on every hop
     * @param timeoutMillis after this long, or {@link #TIMEOUT_MILLIS} at most, the hosts that have not replied are missing
     */
    public void ask(
            Audience audience,
            String topic,
            byte[] payload,
            Priority priority,
            long timeoutMillis,
            Consumer<Responses> done) {
        Question question = new Question(priority, null, context.self.name(), audience, topic, payload);
        question.timeoutMillis = Math.max(0, Math.min(timeoutMillis, TIMEOUT_MILLIS));
        // A host that is leaving drops its peers, so what it has gathered by then may be anything.
        Consumer<Reply> replied = reply -> context.scheduler.soon(() -> done.accept(
                membership.joined()
                        ? Responses.of(audience.place(), reply)
                        : Responses.refused(membership.unavailable())));
        context.scheduler.soon(() -> {
            if (membership.joined()) {
                overlay.ask(new Scope(audience.place(), audience.isHost()), new Request.Ask(question), replied);
            } else {
                done.accept(Responses.refused(membership.unavailable()));
            }
        });
    }

    /** Has questions {@linkplain Audience#inGroup for a group} reach this host. Calls back once the others have been told. */
    public void joinGroup(String group, Consumer<Responses> done) {
        notices.set(SystemQuery.PRESENT, group, "");
        ask(Audience.EVERYONE, JOIN_TOPIC, new ByteWriter().text(group).toByteArray(), done);
    }

    public void leaveGroup(String group) {
        notices.set(SystemQuery.PRESENT, group, null);
    }

    /** Lets a responder answer each host that joins a group. The payload is the group's name, as text. */
    public void respondToJoins(Responder responder) {
        respond(JOIN_TOPIC, responder);
    }

    /** Reads a question that another host has sent. */
    public RequestHandler read(ByteReader in) {
        return new Question(
                PRIORITIES.read(in),
                in.bytes(),
                Names.readHost(in),
                new Audience(in.text(), false, in.text(), in.text()),
                in.text(),
                in.rest());
    }

    /** Whether an SQL condition that a peer sent holds on this host. */
    public boolean matches(String predicate) {
        try {
            return holds(predicate);
        } catch (SqlException | OrreryException e) {
            throw new MalformedException("this host cannot test a condition: " + e.getMessage());
        }
    }

    private boolean holds(String predicate) {
        if (predicate.isEmpty()) {
            return true;
        }
        HostMemory memory = context.config.hostMemory();
        try (Reservation held = memory.open()) {
            Query filter = filters.get(predicate, held);
            return memory.run("this condition", held, () -> filter.matches(host));
        }
    }

    private void addNewMember(String member, String group) {
        Map<String, Long> hosts = Objects.requireNonNullElseGet(newMembers.get(group), HashMap::new);
        hosts.values().removeIf(until -> until <= context.now());
        hosts.put(member, context.now() + NEW_MEMBER_MILLIS);
        newMembers.put(group, hosts);
    }

    private final class Question implements RequestHandler {
        private final boolean own;
        private final Priority priority;
        private final String sender;
        private final String place;
        private final String predicate;
        private final String group;
        private final String topic;
        private final byte[] payload;
        private byte @Nullable [] proof;
        private long timeoutMillis = TIMEOUT_MILLIS;

        /** @param proof null if this host is the sender */
        Question(
                Priority priority,
                byte @Nullable [] proof,
                String sender,
                Audience audience,
                String topic,
                byte[] payload) {
            this.own = proof == null;
            this.priority = priority;
            this.proof = proof;
            this.sender = sender;
            this.place = audience.place();
            this.predicate = audience.predicate();
            this.group = audience.group();
            this.topic = topic;
            this.payload = payload;
        }

        @Override
        public Kind kind() {
            return Kind.BROADCAST;
        }

        @Override
        public Priority priority() {
            return priority;
        }

        @Override
        public long timeoutMillis() {
            return timeoutMillis;
        }

        @Override
        public void write(ByteWriter out) {
            byte[] statement = statement();
            if (proof == null) {
                proof = signedTopics.contains(topic) ? context.signer.sign(PURPOSE, statement) : NOTHING;
            }
            PRIORITIES.write(priority, out).bytes(proof).raw(statement);
        }

        private byte[] statement() {
            return new ByteWriter()
                    .text(sender)
                    .text(place)
                    .text(predicate)
                    .text(group)
                    .text(topic)
                    .raw(payload)
                    .toByteArray();
        }

        @Override
        public boolean enters(LongFunction<Folded.@Nullable Part> states, Predicate<String> covers) {
            try {
                // A host that has just joined missed the announcements of new members, whose rows may not show them
                // yet.
                if (group.isEmpty()
                        || membership.joinedWithin(NEW_MEMBER_MILLIS)
                        || notices.read(SystemQuery.PRESENT, states.apply(SystemQuery.PRESENT.queryId()))
                                .containsKey(group)) {
                    return true;
                }
            } catch (OrreryException unreadable) {
                return true;
            }
            Map<String, Long> recent = newMembers.get(group);
            return recent != null && recent.keySet().stream().anyMatch(covers);
        }

        @Override
        public byte[] reply() {
            if (topic.equals(JOIN_TOPIC)) {
                addNewMember(sender, new ByteReader(payload).text());
            }
            Responder responder = responders.get(topic);
            if (responder == null || !holds(predicate) || !isGenuine()) {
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
                    || !signedTopics.contains(topic)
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
