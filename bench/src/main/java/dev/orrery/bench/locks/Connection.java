package dev.orrery.bench.locks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.orrery.bench.cluster.rig.Network;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.Message;
import org.apache.hc.core5.http.impl.bootstrap.HttpAsyncRequester;
import org.apache.hc.core5.http.nio.AsyncClientEndpoint;
import org.apache.hc.core5.http.nio.entity.BasicAsyncEntityConsumer;
import org.apache.hc.core5.http.nio.support.AsyncRequestBuilder;
import org.apache.hc.core5.http.nio.support.BasicResponseConsumer;
import org.apache.hc.core5.http2.HttpVersionPolicy;
import org.apache.hc.core5.http2.impl.nio.bootstrap.H2RequesterBootstrap;
import org.apache.hc.core5.reactor.IOReactorConfig;
import org.apache.hc.core5.util.Timeout;

/** A connection to a member that stays open. Both subjects get the same client library, each with its own protocol. */
final class Connection {
    private final HttpHost host;
    private final Map<String, String> headers;
    private final ContentType type;
    private final AsyncClientEndpoint endpoint;

    Connection(HttpAsyncRequester requester, int member, String type, Map<String, String> headers) {
        this.host = new HttpHost(Network.address(member), Network.API_PORT);
        this.headers = headers;
        this.type = ContentType.create(type);
        this.endpoint = result(requester.connect(host, Timeout.ofSeconds(30)));
    }

    static HttpAsyncRequester requester(HttpVersionPolicy version) {
        HttpAsyncRequester requester = H2RequesterBootstrap.bootstrap()
                .setVersionPolicy(version)
                .setDefaultMaxPerRoute(100)
                .setMaxTotal(300)
                .setIOReactorConfig(IOReactorConfig.custom()
                        .setIoThreadCount(1)
                        .setTcpNoDelay(true)
                        .build())
                .create();
        requester.start();
        return requester;
    }

    /** The reply's body, with a character for each byte. */
    String post(String path, byte[] body) {
        AsyncRequestBuilder request =
                AsyncRequestBuilder.post().setHttpHost(host).setPath(path).setEntity(body, type);
        headers.forEach(request::addHeader);
        Message<HttpResponse, byte[]> reply = result(
                endpoint.execute(request.build(), new BasicResponseConsumer<>(new BasicAsyncEntityConsumer()), null));
        String text = reply.getBody() == null ? "" : new String(reply.getBody(), ISO_8859_1);
        // A gRPC call that fails has the status 200 and no body.
        if (reply.getHead().getCode() != 200 || text.isEmpty()) {
            throw new IllegalStateException(path + " failed: " + reply.getHead() + " " + text);
        }
        return text;
    }

    private static <T> T result(Future<T> future) {
        try {
            return future.get(30, SECONDS);
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            throw new IllegalStateException(e);
        }
    }
}
