package dev.orrery.server;

import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.orrery.agent.Agent;
import dev.orrery.agent.net.HostPort;
import dev.orrery.protocol.OrreryException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.hc.core5.http.URIScheme;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.bootstrap.AsyncServerBootstrap;
import org.apache.hc.core5.http.impl.bootstrap.HttpAsyncServer;
import org.apache.hc.core5.http.protocol.HttpProcessorBuilder;
import org.apache.hc.core5.http.protocol.ResponseConnControl;
import org.apache.hc.core5.http.protocol.ResponseContent;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.reactor.IOReactorConfig;
import org.apache.hc.core5.util.TimeValue;

/** Serves one agent's HTTP API. No connection holds a thread, so slow and idle clients cost only their buffers. */
public final class ApiServer implements AutoCloseable {
    private static final int KEEP_ALIVE_SECONDS = 15;
    private static final int SILENCE_SECONDS = 60;
    private static final int BACKLOG = 4096;
    private static final int MAX_HEADER_BYTES = 8192;
    private static final int MAX_HEADERS = 64;

    private final Api api;
    private final Workers workers = new Workers();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(Workers::thread);
    private final HttpAsyncServer server;
    private final InetSocketAddress address;
    private final Future<?> keepAlive;

    /**
     * Starts serving.
     *
     * @param leave closes the agent when a client asks for that; the client is answered once it returns
     */
    public ApiServer(Agent agent, InetSocketAddress wanted, String token, Runnable leave) {
        if (token.isBlank()) {
            throw new IllegalArgumentException("the API's token is empty");
        }
        api = new Api(agent, leave);
        server = create(new Router(api, new LockApi(agent.locks()), token, workers));
        keepAlive =
                timer.scheduleWithFixedDelay(api::keepStreamsAlive, KEEP_ALIVE_SECONDS, KEEP_ALIVE_SECONDS, SECONDS);
        server.start();
        try {
            address = (InetSocketAddress)
                    server.listen(wanted, URIScheme.HTTP).get().getAddress();
        } catch (ExecutionException | InterruptedException e) {
            close();
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            throw new OrreryException(
                    UNAVAILABLE,
                    "cannot serve HTTP on " + HostPort.of(wanted) + " (" + cause.getMessage()
                            + "): choose another --http");
        }
    }

    public InetSocketAddress address() {
        return address;
    }

    /** Finishes the replies in hand and tells watchers why their streams end. The agent is not closed. */
    @Override
    public void close() {
        keepAlive.cancel(false);
        timer.shutdownNow();
        try {
            workers.close();
            api.endStreams(new OrreryException(UNAVAILABLE, "the agent has stopped"));
            server.initiateShutdown();
            server.awaitShutdown(TimeValue.ofSeconds(1));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            server.close(CloseMode.IMMEDIATE);
        }
    }

    private static HttpAsyncServer create(Router router) {
        Connections connections = new Connections();
        return AsyncServerBootstrap.bootstrap()
                // Left unset, it is asked of the name service.
                .setCanonicalHostName("localhost")
                .setIOReactorConfig(IOReactorConfig.custom()
                        .setIoThreadCount(1)
                        .setSoTimeout(SILENCE_SECONDS, SECONDS)
                        .setSoReuseAddress(true)
                        .setTcpNoDelay(true)
                        .setBacklogSize(BACKLOG)
                        .build())
                .setHttp1Config(Http1Config.custom()
                        .setMaxLineLength(MAX_HEADER_BYTES)
                        .setMaxHeaderCount(MAX_HEADERS)
                        .build())
                .setHttpProcessor(HttpProcessorBuilder.create()
                        .addAll(new ResponseContent(), new ResponseConnControl())
                        .build())
                .setIOSessionListener(connections)
                .setStreamListener(new PipelineLimit())
                .setRequestRouter((request, context) -> () -> new Exchange(router, connections))
                .create();
    }
}
