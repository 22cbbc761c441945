package dev.orrery.server;

import java.util.Map;
import java.util.WeakHashMap;
import org.apache.hc.core5.http.HttpConnection;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.impl.Http1StreamListener;

/**
 * Disconnects a client that pipelines many requests without reading the replies, since the HTTP library would queue
 * them all.
 */
final class PipelineLimit implements Http1StreamListener {
    private static final int MAX_UNANSWERED = 64;

    // Weak, because a connection that breaks is not reported here.
    private final Map<HttpConnection, Integer> unanswered = new WeakHashMap<>();

    @Override
    public synchronized void onRequestHead(HttpConnection connection, HttpRequest request) {
        if (unanswered.merge(connection, 1, Integer::sum) > MAX_UNANSWERED) {
            // An exception drops the connection at once, where closing it would wait for the replies to be read.
            throw new IllegalStateException("too many pipelined requests");
        }
    }

    @Override
    public void onResponseHead(HttpConnection connection, HttpResponse response) {}

    @Override
    public synchronized void onExchangeComplete(HttpConnection connection, boolean keepAlive) {
        unanswered.computeIfPresent(connection, (same, count) -> count > 1 ? count - 1 : null);
    }
}
