package dev.orrery.server;

import dev.orrery.agent.internal.net.HostPort;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;

/** What the tests need to serve on loopback, and to ask there. */
final class Loopback {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private Loopback() {}

    static HttpRequest.Builder request(InetSocketAddress at, String method, String target, String token, String body) {
        return HttpRequest.newBuilder(URI.create("http://" + HostPort.of(at) + target))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .header("Authorization", "Bearer " + token);
    }
}
