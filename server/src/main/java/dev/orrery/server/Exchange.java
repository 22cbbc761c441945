package dev.orrery.server;

import dev.orrery.server.metrics.HttpTraffic;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.hc.core5.http.EntityDetails;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.message.BasicHttpResponse;
import org.apache.hc.core5.http.nio.AsyncEntityProducer;
import org.apache.hc.core5.http.nio.AsyncServerExchangeHandler;
import org.apache.hc.core5.http.nio.CapacityChannel;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.apache.hc.core5.http.nio.ResponseChannel;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.jspecify.annotations.Nullable;

/**
 * One request and its response. The body is buffered only if the request is accepted, and only up to the size limit.
 */
final class Exchange implements AsyncServerExchangeHandler {
    static final int MAX_BODY_BYTES = 16 << 20;

    private static final String BEARER = "Bearer ";

    /** A request whose body is still arriving. */
    private record Upload(
            ApiRequest head,
            RequestDispatcher.Admission admission,
            ByteArrayOutputStream body,
            Consumer<HttpReply> respond) {}

    private final RequestDispatcher dispatcher;
    private final Connections connections;
    private final HttpTraffic traffic;
    private @Nullable Upload upload;
    private volatile @Nullable AsyncEntityProducer output;
    private volatile Runnable stopFollowing = () -> {};
    private volatile boolean released;

    Exchange(RequestDispatcher dispatcher, Connections connections, HttpTraffic traffic) {
        this.traffic = traffic;
        this.dispatcher = dispatcher;
        this.connections = connections;
    }

    @Override
    public void handleRequest(
            HttpRequest head, @Nullable EntityDetails entity, ResponseChannel channel, HttpContext context) {

        ApiRequest request = new ApiRequest(head.getMethod(), head.getPath(), new byte[0]);
        RequestDispatcher.Admission admission = dispatcher.admit(request, tokenOf(head));
        Consumer<HttpReply> respond = reply -> send(reply, admission.permitted(), channel, context);
        if (entity == null || !admission.takesBody()) {
            admission.action().accept(request, respond);
        } else if (entity.getContentLength() > MAX_BODY_BYTES) {
            respond.accept(tooLarge());
        } else {
            upload = new Upload(request, admission, new ByteArrayOutputStream(), respond);
        }
    }

    @Override
    public void updateCapacity(CapacityChannel capacity) throws IOException {
        capacity.update(Integer.MAX_VALUE);
    }

    @Override
    public void consume(ByteBuffer data) {
        byte[] bytes = new byte[data.remaining()];
        data.get(bytes);
        Upload current = upload;
        if (current != null && current.body().size() + bytes.length > MAX_BODY_BYTES) {
            upload = null;
            current.respond().accept(tooLarge());
        } else if (current != null) {
            current.body().writeBytes(bytes);
        }
    }

    @Override
    public void streamEnd(@Nullable List<? extends Header> trailers) {
        Upload whole = upload;
        upload = null;
        if (whole != null) {
            ApiRequest request = whole.head().withBody(whole.body().toByteArray());
            if (whole.admission().permitted().getAsBoolean()) {
                whole.admission().action().accept(request, whole.respond());
            } else {
                whole.respond().accept(Router.unauthorized());
            }
        }
    }

    @Override
    public int available() {
        AsyncEntityProducer body = output;
        return body == null ? 0 : body.available();
    }

    @Override
    public void produce(DataStreamChannel channel) throws IOException {
        AsyncEntityProducer body = output;
        if (body != null) {
            body.produce(channel);
        }
    }

    @Override
    public void failed(Exception cause) {
        releaseResources();
    }

    @Override
    public void releaseResources() {
        released = true;
        stopFollowing.run();
        AsyncEntityProducer body = output;
        if (body != null) {
            body.releaseResources();
        }
    }

    private void send(HttpReply reply, BooleanSupplier permitted, ResponseChannel channel, HttpContext context) {
        if (reply.body() instanceof DeferredReply deferred) {
            Runnable unfollow = connections.follow(context, true, permitted);
            output = deferred;
            if (released) {
                deferred.releaseResources();
            }
            deferred.then(later -> {
                unfollow.run();
                send(later, permitted, channel, context);
            });
            return;
        }
        if (reply.body().isChunked()) {
            stopFollowing = connections.follow(context, false, permitted);
        }
        traffic.responded(reply.status());
        HttpResponse response = new BasicHttpResponse(reply.status());
        response.addHeader(HttpHeaders.CACHE_CONTROL, "no-store");
        response.addHeader("X-Content-Type-Options", "nosniff");
        reply.headers().forEach(response::addHeader);
        output = reply.body();
        try {
            if (released) {
                reply.body().releaseResources();
            } else {
                channel.sendResponse(response, reply.body(), context);
            }
        } catch (HttpException | IOException clientGone) {
            releaseResources();
        }
    }

    private static String tokenOf(HttpRequest head) {
        Header header = head.getFirstHeader(HttpHeaders.AUTHORIZATION);
        String value = header == null ? "" : header.getValue();
        return value.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? value.substring(BEARER.length()).strip()
                : "";
    }

    private static HttpReply tooLarge() {
        return HttpReply.error(
                HttpStatus.SC_REQUEST_TOO_LONG,
                "the body is larger than the limit of " + (MAX_BODY_BYTES >> 20) + " MiB");
    }
}
