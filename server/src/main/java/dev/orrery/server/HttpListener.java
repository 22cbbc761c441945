package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.orrery.agent.internal.log.ThrottledLog;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.server.metrics.HttpTraffic;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutionException;
import org.apache.hc.core5.http.URIScheme;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.bootstrap.AsyncServerBootstrap;
import org.apache.hc.core5.http.impl.bootstrap.HttpAsyncServer;
import org.apache.hc.core5.http.nio.ssl.TlsStrategy;
import org.apache.hc.core5.http.protocol.HttpProcessorBuilder;
import org.apache.hc.core5.http.protocol.ResponseConnControl;
import org.apache.hc.core5.http.protocol.ResponseContent;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.reactor.IOReactorConfig;
import org.apache.hc.core5.util.TimeValue;
import org.jspecify.annotations.Nullable;

/**
 * Listens on one port. Each port has its own I/O thread and connection limit, so overloading one does not affect
 * another's clients.
 */
final class HttpListener {
    private static final int SILENCE_SECONDS = 60;
    private static final int BACKLOG = 4096;
    private static final int MAX_HEADER_BYTES = 8192;
    private static final int MAX_HEADERS = 64;

    private final Connections connections;
    private final HttpAsyncServer server;
    private final InetSocketAddress address;

    /**
     * Starts listening, with TLS unless {@code tls} is null. {@code option} names the command-line option for the
     * address, for error messages.
     */
    HttpListener(
            InetSocketAddress wanted,
            String option,
            RequestDispatcher dispatcher,
            int maxConnections,
            HttpTraffic traffic,
            HostMemory memory,
            @Nullable TlsStrategy tls) {
        connections = new Connections(
                maxConnections, new ConnectionMemory(memory, tls != null), traffic, ThrottledLog.of(ApiServer.class));
        server = AsyncServerBootstrap.bootstrap()
                // Without this, the library looks up the host's name in DNS.
                .setCanonicalHostName("localhost")
                .setIOReactorConfig(IOReactorConfig.custom()
                        .setIoThreadCount(1)
                        .setSoTimeout(SILENCE_SECONDS, SECONDS)
                        .setSoReuseAddress(true)
                        .setTcpNoDelay(true)
                        .setBacklogSize(BACKLOG)
                        .build())
                .setHttp1Config(Http1Config.custom()
                        .setBufferSize(ConnectionMemory.BUFFER_BYTES)
                        .setMaxLineLength(MAX_HEADER_BYTES)
                        .setMaxHeaderCount(MAX_HEADERS)
                        .build())
                .setHttpProcessor(HttpProcessorBuilder.create()
                        .addAll(new ResponseContent(), new ResponseConnControl())
                        .build())
                .setTlsStrategy(tls)
                .setExceptionCallback(connections::report)
                .setIOSessionListener(connections)
                .setStreamListener(new PipelineLimit())
                .setRequestRouter((request, context) -> () -> new Exchange(dispatcher, connections, traffic, memory))
                .create();
        server.start();
        try {
            address = (InetSocketAddress) server.listen(wanted, tls == null ? URIScheme.HTTP : URIScheme.HTTPS)
                    .get()
                    .getAddress();
        } catch (ExecutionException | InterruptedException e) {
            close();
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            throw new OrreryException(
                    UNAVAILABLE,
                    "cannot serve HTTP on " + HostPort.of(wanted) + " (" + cause.getMessage() + "): choose another "
                            + option);
        }
    }

    InetSocketAddress address() {
        return address;
    }

    void closeUnauthorized() {
        connections.closeUnauthorized();
    }

    /** Gives the replies in progress a second to be written. */
    void drain() throws InterruptedException {
        server.initiateShutdown();
        server.awaitShutdown(TimeValue.ofSeconds(1));
    }

    void close() {
        server.close(CloseMode.IMMEDIATE);
    }
}
