package dev.orrery.server;

import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import dev.orrery.server.metrics.HttpTraffic;
import dev.orrery.sql.HeapSize;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.hc.core5.http.EndpointDetails;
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
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.jspecify.annotations.Nullable;

/**
 * One request and its response. The body is buffered only if the request is accepted, and only up to the size limit.
 * The request counts in the memory budget until its response begins.
 */
final class Exchange implements AsyncServerExchangeHandler {
    static final int MAX_BODY_BYTES = 16 << 20;

    private static final int EXCHANGE_BYTES = 2048;
    private static final String BEARER = "Bearer ";

    /** A request whose body is still arriving. */
    private record Upload(
            ApiRequest head, RequestDispatcher.Admission admission, RequestBody body, Consumer<HttpReply> respond) {}

    private final RequestDispatcher dispatcher;
    private final Connections connections;
    private final HttpTraffic traffic;
    private final HostMemory memory;
    private final Reservation held;
    private Runnable parsed = () -> {};
    private @Nullable Upload upload;
    private volatile @Nullable AsyncEntityProducer output;
    private volatile Runnable stopFollowing = () -> {};
    private volatile boolean released;
    /** Whether a worker may still be using the body, which it does even if the client has gone. */
    private volatile boolean serving;

    Exchange(RequestDispatcher dispatcher, Connections connections, HttpTraffic traffic, HostMemory memory) {
        this.traffic = traffic;
        this.memory = memory;
        this.held = memory.open();
        this.dispatcher = dispatcher;
        this.connections = connections;
    }

    @Override
    public void handleRequest(
            HttpRequest head, @Nullable EntityDetails entity, ResponseChannel channel, HttpContext context)
            throws IOException {
        parsed = connections.onParsed(context);
        parsed.run();
        reserve(head, HttpCoreContext.cast(context).getEndpointDetails());
        ApiRequest request = new ApiRequest(head.getMethod(), head.getPath(), new byte[0]);
        RequestDispatcher.Admission admission = dispatcher.admit(request, tokenOf(head));
        Consumer<HttpReply> respond = reply -> send(reply, admission.permitted(), channel, context);
        if (entity == null || !admission.takesBody()) {
            admission.action().accept(request, respond);
        } else if (entity.getContentLength() > MAX_BODY_BYTES) {
            respond.accept(tooLarge());
        } else {
            try {
                upload = new Upload(
                        request, admission, new RequestBody(memory, held, entity.getContentLength()), respond);
            } catch (OrreryException noRoom) {
                respond.accept(HttpReply.failure(noRoom));
            }
        }
    }

    /** A connection has room for one ordinary request. With no room for more, even refusals would pile up, so it is closed. */
    private void reserve(HttpRequest head, EndpointDetails connection) throws IOException {
        long bytes = EXCHANGE_BYTES + 2L * head.getPath().length();
        for (Header header : head.getHeaders()) {
            bytes += HeapSize.FIELD_BYTES
                    + 3L * (header.getName().length() + header.getValue().length());
        }
        if (bytes <= MemoryMeter.SMALL_BYTES && connection.getRequestCount() - connection.getResponseCount() <= 1) {
            held.resize(bytes);
        } else if (!held.tryGrow(bytes)) {
            throw new IOException("there is no memory for another request");
        }
    }

    @Override
    public void updateCapacity(CapacityChannel capacity) throws IOException {
        capacity.update(Integer.MAX_VALUE);
    }

    @Override
    public void consume(ByteBuffer data) {
        parsed.run();
        Upload current = upload;
        if (current != null && current.body().size() + data.remaining() > MAX_BODY_BYTES) {
            upload = null;
            current.respond().accept(tooLarge());
        } else if (current != null) {
            try {
                current.body().add(data);
            } catch (OrreryException noRoom) {
                upload = null;
                current.respond().accept(HttpReply.failure(noRoom));
            }
        }
        data.position(data.limit());
    }

    @Override
    public void streamEnd(@Nullable List<? extends Header> trailers) {
        Upload whole = upload;
        upload = null;
        if (whole == null) {
            return;
        }
        ApiRequest request;
        try {
            request = whole.head().withBody(whole.body().finish());
        } catch (OrreryException noRoom) {
            whole.respond().accept(HttpReply.failure(noRoom));
            return;
        }
        if (whole.admission().permitted().getAsBoolean()) {
            serving = true;
            whole.admission().action().accept(request, whole.respond());
        } else {
            whole.respond().accept(Router.unauthorized());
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
        if (!serving) {
            held.close();
        }
        stopFollowing.run();
        AsyncEntityProducer body = output;
        if (body != null) {
            body.releaseResources();
        }
    }

    private HttpReply encoded(HttpReply reply) {
        try {
            return reply.encoded(memory);
        } catch (OrreryException noRoom) {
            return HttpReply.failure(noRoom).encoded(memory);
        }
    }

    private void send(HttpReply given, BooleanSupplier permitted, ResponseChannel channel, HttpContext context) {
        serving = false;
        if (released || !(given.body() instanceof DeferredReply)) {
            held.close();
        }
        HttpReply reply = encoded(given);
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
