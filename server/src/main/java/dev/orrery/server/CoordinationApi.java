package dev.orrery.server;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.protocol.OrreryException.Kind.CONFLICT;
import static dev.orrery.protocol.OrreryException.Kind.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Barrier;
import dev.orrery.agent.Coordinator;
import dev.orrery.agent.MessageListener;
import dev.orrery.agent.Multicast;
import dev.orrery.agent.NamedElection;
import dev.orrery.agent.Subscription;
import dev.orrery.agent.Vote;
import dev.orrery.coordination.polls.Quorum;
import dev.orrery.coordination.polls.Terms;
import dev.orrery.coordination.polls.Votes;
import dev.orrery.coordination.topics.Message;
import dev.orrery.protocol.Names;
import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.Value;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.hc.core5.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/** The endpoints of a {@link Coordinator}. */
final class CoordinationApi {
    private static final long CALL_MILLIS = 10_000;
    private static final int MAX_AT_HAND_BYTES = 1024;

    private final Agent agent;
    private final Coordinator coordinator;
    private final Outflows outflows = new Outflows();
    private final Set<Feed> feeds = ConcurrentHashMap.newKeySet();

    /** By election and id, what ends each candidacy that was given one. */
    private final Map<List<String>, Runnable> resignations = new ConcurrentHashMap<>();

    CoordinationApi(Agent agent) {

        this.agent = agent;
        this.coordinator = agent.coordinator();
    }

    Map<String, Map<String, Router.Endpoint>> routes() {
        return Map.of(
                "/v1/elections/NAME",
                Map.of("GET", this::leader, "POST", this::stand, "DELETE", this::resign),
                "/v1/elections/NAME/watch",
                Map.of("GET", this::watchLeader),
                "/v1/votes/NAME",
                Map.of("GET", this::tally, "POST", this::vote),
                "/v1/barriers/NAME",
                Map.of("POST", this::barrier),
                "/v1/topics/NAME",
                Map.of("GET", this::subscribe, "POST", this::publish),
                "/v1/locate",
                Map.of("POST", (request, name) -> locate(request)),
                "/v1/place",
                Map.of("POST", (request, name) -> place(request)),
                "/v1/calls/NAME",
                Map.of("POST", this::call),
                "/v1/checks",
                Map.of("GET", (request, name) -> checks(request)),
                "/v1/checks/NAME",
                Map.of("GET", this::breaches, "PUT", this::check, "DELETE", this::uncheck));
    }

    /** Serves a small message or arrival without waiting, which saves two changes of thread. Null for anything else. */
    @Nullable
    Reply atHand(Route route, Request request, String name) {
        if (!route.method().equals("POST") || request.body().length > MAX_AT_HAND_BYTES || !agent.isJoined()) {
            return null;
        }
        return switch (route.path()) {
            case "/v1/topics/NAME" -> publish(request, Request.decode(name));
            case "/v1/barriers/NAME" -> barrier(request, Request.decode(name));
            default -> null;
        };
    }

    void keepStreamsAlive() {
        feeds.forEach(Feed::keepAlive);
    }

    void endStreams(OrreryException reason) {
        feeds.forEach(feed -> feed.end(reason));
    }

    private Reply leader(Request request, String name) {
        return Reply.ok(
                CoordinationJson.of(election(name, request.parameters("zone")).leader()));
    }

    private Reply watchLeader(Request request, String name) {
        Feed feed = new Feed();
        return stream(
                feed, election(name, request.parameters("zone")).watch(now -> feed.post("", CoordinationJson.of(now))));
    }

    private Reply stand(Request request, String name) {
        Request.Fields fields = request.fields("zone", "priority", "id");
        Feed feed = new Feed();
        long priority = fields.whole("priority", 0);
        List<String> key = List.of(name.toLowerCase(Locale.ROOT), fields.text("id", ""));
        Subscription candidacy = election(name, fields).stand(priority, now -> feed.post("", CoordinationJson.of(now)));
        Runnable resign = () -> {
            candidacy.close();
            feed.finish();
        };
        if (fields.has("id") && resignations.putIfAbsent(key, resign) != null) {
            candidacy.close();
            throw new OrreryException(CONFLICT, "another candidate on this host has that id");
        }
        feed.whenReleased(() -> resignations.remove(key, resign));
        return stream(feed, candidacy);
    }

    private Reply resign(Request request, String name) {
        Runnable resign = resignations.remove(
                List.of(name.toLowerCase(Locale.ROOT), request.parameters("id").text("id")));
        if (resign == null) {
            throw new OrreryException(NOT_FOUND, "no candidate on this host has that id");
        }
        resign.run();
        return Reply.ok("{}");
    }

    private NamedElection election(String name, Request.Fields fields) {
        return coordinator.election(name).in(fields.text("zone", Names.ROOT));
    }

    private Reply vote(Request request, String name) {
        Request.Fields fields = request.fields("choice", "weight", "generation", "retain_ms");
        long generation = coordinator
                .vote(name)
                .generation(fields.whole("generation", 0))
                .retain(millis(fields, "retain_ms", Votes.DEFAULT_RETENTION_MILLIS))
                .cast(fields.text("choice"), fields.whole("weight", 1));
        return Reply.ok("{\"generation\":" + generation + "}");
    }

    private Reply tally(Request request, String name) {
        Request.Fields fields =
                request.parameters("generation", "quorum", "electorate", "wait_ms", "verify", "max_weight");
        Quorum majority = fields.has("electorate") ? Quorum.majorityOf(fields.whole("electorate", 0)) : Quorum.NONE;
        Quorum quorum = fields.has("quorum")
                ? new Quorum(Quorum.of(fields.whole("quorum", 0)).weight(), majority.electorate())
                : majority;
        Vote vote = coordinator
                .vote(name)
                .generation(fields.whole("generation", 0))
                .maxWeight(fields.whole("max_weight", 0));
        return Deferred.of(
                (isSet(fields, "verify") ? vote.verified() : vote).tallyAsync(quorum, millis(fields, "wait_ms", 0)),
                count -> Reply.ok(CoordinationJson.of(count, quorum)));
    }

    private Reply barrier(Request request, String name) {
        Request.Fields fields = request.fields("count", "timeout_ms", "party", "generation", "retain_ms", "late_ms");
        if (!fields.has("count")) {
            throw new OrreryException(BAD_INPUT, "the field \"count\" is missing");
        }
        Barrier barrier = coordinator
                .barrier(name, fields.whole("count", 0))
                .party(fields.text("party", ""))
                .late(millis(fields, "late_ms", Terms.DEFAULT_LATE_MILLIS))
                .generation(fields.whole("generation", 0));
        Barrier retained = fields.has("retain_ms") ? barrier.retain(millis(fields, "retain_ms", 0)) : barrier;
        return Deferred.of(
                retained.arrive(millis(fields, "timeout_ms", Barrier.FOREVER.toMillis())),
                passage -> Reply.json(
                        passage.passed() ? HttpStatus.SC_OK : HttpStatus.SC_GATEWAY_TIMEOUT,
                        CoordinationJson.of(passage)));
    }

    private Reply publish(Request request, String name) {
        Request.Fields fields = request.fields("data", "data_base64", "messages", "where", "zone", "stream");
        long contents =
                Stream.of("data", "data_base64", "messages").filter(fields::has).count();
        if (contents == 0 && fields.has("stream")) {
            return outflows.close(name, fields.text("stream"));
        }
        if (contents != 1) {
            throw new OrreryException(BAD_INPUT, "give exactly one of \"data\", \"data_base64\" and \"messages\"");
        }
        List<byte[]> messages = fields.has("messages") ? messages(fields) : List.of(data(fields));
        Multicast topic =
                coordinator.topic(name).in(fields.text("zone", Names.ROOT)).where(fields.text("where", ""));
        return fields.has("stream")
                ? outflows.add(name, fields.text("stream"), messages, topic)
                : Deferred.of(topic.publishAsync(messages), delivery -> Reply.ok(CoordinationJson.of(delivery)));
    }

    private Reply subscribe(Request request, String name) {
        request.parameters();
        Feed feed = new Feed();
        feed.open("subscribed", "{}");
        return stream(feed, coordinator.topic(name).subscribe(new MessageListener() {
            @Override
            public void received(Message message) {
                feed.post("", CoordinationJson.of(message));
            }

            @Override
            public void lost(String publisher, long messages) {
                feed.post("lost", "{\"publisher\":" + Json.quote(publisher) + ",\"lost\":" + messages + "}");
            }
        }));
    }

    private Reply locate(Request request) {
        Request.Fields fields = request.fields("where", "limit");
        return Reply.ok(AnswerJson.of(coordinator.locate(fields.text("where"), fields.whole("limit", 1))));
    }

    private Reply place(Request request) {
        Request.Fields fields = request.fields("by", "where", "count", "spread");
        return Reply.ok(AnswerJson.of(coordinator.place(
                fields.text("by"), fields.text("where", ""), fields.whole("count", 1), fields.text("spread", ""))));
    }

    private Reply call(Request request, String name) {
        Request.Fields fields = request.fields("data", "data_base64", "where", "zone", "timeout_ms");
        String zone = Names.zone(fields.text("zone", Names.ROOT));
        Duration timeout = millis(fields, "timeout_ms", CALL_MILLIS);
        if (fields.text("where").isBlank()) {
            throw new OrreryException(BAD_INPUT, "the condition is empty: to call every host, give true");
        }
        return Deferred.of(
                coordinator.callAsync(name, data(fields), fields.text("where"), zone, timeout),
                result -> Reply.ok(CoordinationJson.of(result, zone)));
    }

    private Reply checks(Request request) {
        request.parameters();
        List<List<String>> rows = coordinator.checks().stream()
                .map(invariant -> List.of(invariant.name(), invariant.sql()))
                .toList();
        return Reply.ok(
                "{\"columns\":[\"name\",\"sql\"],\"rows\":" + Value.of(rows).toJson() + "}");
    }

    private Reply check(Request request, String name) {
        Request.Fields fields = request.fields("sql", "replace");
        coordinator.check(name, fields.text("sql"), fields.flag("replace"));
        return Reply.ok(AnswerJson.of(coordinator.breaches(name)));
    }

    private Reply breaches(Request request, String name) {
        request.parameters();
        return Reply.ok(AnswerJson.of(coordinator.breaches(name)));
    }

    private Reply uncheck(Request request, String name) {
        request.parameters();
        coordinator.uncheck(name);
        return Reply.ok("{}");
    }

    private Reply stream(Feed feed, Subscription subscription) {
        feeds.add(feed);
        feed.whenReleased(() -> {
            feeds.remove(feed);
            subscription.close();
        });
        return new Reply(HttpStatus.SC_OK, Map.of(), feed);
    }

    private static boolean isSet(Request.Fields parameters, String name) {
        return switch (parameters.text(name, "false")) {
            case "true" -> true;
            case "false" -> false;
            default -> throw new OrreryException(BAD_INPUT, "the parameter " + name + " must be true or false");
        };
    }

    private static Duration millis(Request.Fields fields, String name, long otherwise) {
        return Duration.ofMillis(fields.whole(name, otherwise));
    }

    private static byte[] data(Request.Fields fields) {
        if (!fields.has("data_base64")) {
            return fields.text("data", "").getBytes(UTF_8);
        }
        if (fields.has("data")) {
            throw new OrreryException(BAD_INPUT, "give \"data\" or \"data_base64\", not both");
        }
        try {
            return Base64.getDecoder().decode(fields.text("data_base64"));
        } catch (IllegalArgumentException e) {
            throw new OrreryException(BAD_INPUT, "the field \"data_base64\" is not Base64: " + e.getMessage());
        }
    }

    private static List<byte[]> messages(Request.Fields fields) {
        if (fields.values().get("messages") instanceof Value.Array list
                && list.items().stream().allMatch(Value.Text.class::isInstance)) {
            return list.items().stream()
                    .map(text -> text.display().getBytes(UTF_8))
                    .toList();
        }
        throw new OrreryException(BAD_INPUT, "the field \"messages\" must be a list of strings");
    }
}
