package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;

import dev.orrery.agent.Multicast;
import dev.orrery.api.Delivery;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Inputs;
import dev.orrery.coordination.topics.Publisher;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Lets a client publish over many requests without waiting for each one's delivery. The client names its stream with an
 * id, and gets one combined receipt when it closes the stream.
 */
final class PublishStreams {
    private static final int MAX_OPEN = 4096;
    private static final int MAX_ID_CHARS = 128;
    private static final int MESSAGE_OVERHEAD_BYTES = 128;

    /**
     * Flow control. The request that fills a window of this size is answered only once the previous window has been
     * delivered.
     */
    private static final long WINDOW_BYTES = 4 << 20;

    private static final class OpenStream {
        CompletableFuture<Delivery> receipt;
        CompletableFuture<?> lastWindow = CompletableFuture.completedFuture(null);
        long messages;
        long bytes;

        OpenStream(CompletableFuture<Delivery> first) {
            receipt = first;
        }
    }

    /** By topic and id. */
    private final ExpiringMap<List<String>, OpenStream> open = ExpiringMap.leastRecentlyUsed(MAX_OPEN);

    synchronized HttpReply add(String topic, String id, List<byte[]> messages, Multicast audience) {
        List<String> key = key(topic, id);
        CompletableFuture<Delivery> sent = audience.publishAsync(messages);
        OpenStream stream = open.computeIfAbsent(key, unused -> new OpenStream(sent));

        stream.receipt = stream.receipt.thenCombine(sent, Publisher::both);
        stream.messages += messages.size();
        messages.forEach(message -> stream.bytes += message.length + MESSAGE_OVERHEAD_BYTES);
        if (stream.bytes < WINDOW_BYTES) {
            return HttpReply.done();
        }
        CompletableFuture<?> before = stream.lastWindow;
        stream.lastWindow = stream.receipt;
        stream.bytes = 0;
        return DeferredReply.of(before.copy(), unused -> HttpReply.done());
    }

    synchronized HttpReply close(String topic, String id) {
        List<String> key = key(topic, id);
        OpenStream stream = open.get(key);
        open.remove(key);
        if (stream == null) {
            throw new OrreryException(NOT_FOUND, "this agent has no open stream with that id to the topic " + topic);
        }
        return DeferredReply.of(
                stream.receipt,
                delivery -> HttpReply.ok(
                        Json.merge(Json.object("messages", stream.messages), CoordinationJson.of(delivery))));
    }

    private static List<String> key(String topic, String id) {
        Inputs.within(id.length(), 1, MAX_ID_CHARS, "the length of a stream's id");
        return List.of(Inputs.name(topic, "a topic"), id);
    }
}
