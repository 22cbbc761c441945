package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Coordinator;
import dev.orrery.agent.MessageListener;
import dev.orrery.agent.Multicast;
import dev.orrery.api.Message;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/** The endpoints for topics and remote calls. */
final class MessageApi {
    private static final long CALL_MILLIS = 10_000;

    private final Coordinator coordinator;
    private final EventStreams streams;
    private final PublishStreams publishStreams = new PublishStreams();

    MessageApi(Agent agent, EventStreams streams) {

        this.coordinator = agent.coordinator();
        this.streams = streams;
    }

    List<Endpoint> endpoints() {
        return List.of(
                Endpoint.onWorker("POST /v1/topics/NAME", this::publish),
                Endpoint.onWorker("GET /v1/topics/NAME", this::subscribe),
                Endpoint.onWorker("POST /v1/calls/NAME", this::call));
    }

    private HttpReply publish(ApiRequest request) {
        String name = request.name();
        ApiRequest.Fields fields = request.fields("data", "data_base64", "messages", "where", "zone", "stream");
        long contents =
                Stream.of("data", "data_base64", "messages").filter(fields::has).count();
        if (contents == 0 && fields.has("stream")) {
            return publishStreams.close(name, fields.text("stream"));
        }
        if (contents != 1) {
            throw new OrreryException(BAD_INPUT, "give exactly one of \"data\", \"data_base64\" and \"messages\"");
        }
        List<byte[]> messages = fields.has("messages") ? messages(fields) : List.of(data(fields));
        Multicast topic = coordinator.topic(name).in(fields.zone()).where(fields.text("where", ""));
        return fields.has("stream")
                ? publishStreams.add(name, fields.text("stream"), messages, topic)
                : DeferredReply.of(
                        topic.publishAsync(messages), delivery -> HttpReply.ok(CoordinationJson.of(delivery)));
    }

    private HttpReply subscribe(ApiRequest request) {
        request.parameters();
        LosslessStream stream = new LosslessStream(streams.memory);
        // This event is sent with the response, by which time the subscription is active.
        stream.post("subscribed", Json.object());
        return streams.open(stream, coordinator.topic(request.name()).subscribe(new MessageListener() {
            @Override
            public void received(Message message) {
                stream.post("", () -> CoordinationJson.of(message));
            }

            @Override
            public void lost(String publisher, long messages) {
                stream.post("lost", Json.object("publisher", publisher, "lost", messages));
            }
        }));
    }

    private HttpReply call(ApiRequest request) {
        ApiRequest.Fields fields = request.fields("data", "data_base64", "where", "zone", "timeout_ms");
        String zone = Names.zone(fields.zone());
        Duration timeout = fields.millis("timeout_ms", CALL_MILLIS);
        if (fields.text("where").isBlank()) {
            throw new OrreryException(BAD_INPUT, "the condition is empty: to call every host, give true");
        }
        return DeferredReply.of(
                coordinator.callAsync(request.name(), data(fields), fields.text("where"), zone, timeout),
                result -> HttpReply.ok(CoordinationJson.of(result, zone)));
    }

    private static byte[] data(ApiRequest.Fields fields) {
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

    private static List<byte[]> messages(ApiRequest.Fields fields) {
        if (fields.values().get("messages") instanceof Value.Array list
                && list.items().stream().allMatch(Value.Text.class::isInstance)) {
            return list.items().stream()
                    .map(text -> text.display().getBytes(UTF_8))
                    .toList();
        }
        throw new OrreryException(BAD_INPUT, "the field \"messages\" must be a list of strings");
    }
}
