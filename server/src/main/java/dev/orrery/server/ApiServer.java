package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.server.access.ApiTokens;
import dev.orrery.server.access.TlsIdentity;
import dev.orrery.server.access.TokenScope;
import dev.orrery.server.dashboard.FaultControls;
import dev.orrery.server.metrics.HttpTraffic;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Serves one agent's HTTP API. No connection holds a thread, so slow and idle clients cost only their buffers. */
public final class ApiServer implements AutoCloseable {
    private static final int KEEP_ALIVE_SECONDS = 15;
    private static final int MAX_CONNECTIONS = 8192;
    private static final int MAX_PROBE_CONNECTIONS = 256;

    private final Router router;
    private final DashboardDispatcher gate;
    private final String token;
    private final ApiTokens own;
    private final HttpTraffic traffic = new HttpTraffic();
    private final EventStreams streams;
    private final HostMemory memory;
    private final Workers workers = new Workers(Workers.THREADS);
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(Workers.THREADS);
    private final List<HttpListener> listeners = new CopyOnWriteArrayList<>();
    private final InetSocketAddress address;
    private final Future<?> keepAlive;
    private volatile ApiTokens tokens;
    private @Nullable RenewableTls tls;

    /** For an embedded agent, which has no daemon settings to examine or reload. */
    public ApiServer(Agent agent, InetSocketAddress wanted, String token, Runnable leave) {
        this(agent, wanted, token, DaemonControl.NONE, leave);
    }

    /**
     * Starts serving without TLS, which is allowed only on a loopback address.
     *
     * @param token has the scope admin
     * @param leave closes the agent when a client asks for that; the client is answered once it returns
     */
    public ApiServer(Agent agent, InetSocketAddress wanted, String token, DaemonControl control, Runnable leave) {
        if (token.isBlank()) {
            throw new IllegalArgumentException("the API's token is empty");
        }
        requireLoopback(wanted);
        memory = AgentInternals.of(agent).memory;
        streams = new EventStreams(memory);
        own = ApiTokens.of(token, TokenScope.ADMIN);
        tokens = own;
        QueryApi queries = new QueryApi(agent, streams);
        List<Endpoint> endpoints = Stream.of(
                        new AgentApi(agent, leave).endpoints(),
                        queries.endpoints(),
                        new MeshApi(agent).endpoints(),
                        new TrustApi(agent).endpoints(),
                        new OperatorApi(agent, control, traffic).endpoints(),
                        new ElectionApi(agent.coordinator(), streams).endpoints(),
                        new PollApi(agent).endpoints(),
                        new MessageApi(agent, streams).endpoints(),
                        new SearchApi(agent.coordinator()).endpoints(),
                        new LockApi(agent).endpoints())
                .flatMap(List::stream)
                .toList();
        router = new Router(endpoints, presented -> tokens.scopeOf(presented), workers);
        this.token = token;
        gate = new DashboardDispatcher(agent, router, presented -> tokens.scopeOf(presented));
        address = add(new HttpListener(wanted, "--http", gate, MAX_CONNECTIONS, traffic, memory, null));
        keepAlive = timer.scheduleWithFixedDelay(
                () -> {
                    streams.keepAlive();
                    queries.expireAnswers();
                },
                KEEP_ALIVE_SECONDS,
                KEEP_ALIVE_SECONDS,
                SECONDS);
    }

    /** Refuses an address at which tokens would cross a network in plain text. */
    public static void requireLoopback(InetSocketAddress plain) {
        if (!plain.getAddress().isLoopbackAddress()) {
            throw new OrreryException(
                    BAD_INPUT,
                    "other machines could reach the API on " + HostPort.of(plain)
                            + ", so it needs TLS: give --http-cert and --http-key (for health probes alone, use --health)");
        }
    }

    /** The address that is served without TLS. */
    public InetSocketAddress address() {
        return address;
    }

    /** Serves the same API with TLS too, and returns where. */
    public synchronized InetSocketAddress serveTls(InetSocketAddress wanted, TlsIdentity identity) {
        tls = new RenewableTls(identity);
        traffic.certificateExpires(identity.expiry());
        return add(new HttpListener(wanted, "--http", gate, MAX_CONNECTIONS, traffic, memory, tls));
    }

    /** Makes new connections use another certificate. Does nothing if TLS is not served. */
    public synchronized void renew(TlsIdentity identity) {
        if (tls != null) {
            tls.renew(identity);
            traffic.certificateExpires(identity.expiry());
        }
    }

    /** Serves health probes and nothing else, in plain text, and returns where. */
    public InetSocketAddress serveProbes(InetSocketAddress wanted) {
        return add(
                new HttpListener(wanted, "--health", router::admitProbe, MAX_PROBE_CONNECTIONS, traffic, memory, null));
    }

    /**
     * Accepts these tokens in addition to the server's own, replacing any given before. Streams and waiting requests
     * that were opened with a removed token are closed.
     */
    public void accept(ApiTokens shared) {
        tokens = shared.with(own);
        listeners.forEach(HttpListener::closeUnauthorized);
    }

    /** A link that signs one browser in to the dashboard, if it is opened soon. */
    public String newDashboardLink() {
        return "http://" + HostPort.of(address) + gate.newLink(token);
    }

    /** Adds the buttons that crash hosts and partition the network to the dashboard. */
    public void offer(FaultControls controls) {
        gate.offer(controls);
    }

    Stream<ApiRoute> routes() {
        return router.routes();
    }

    /** Finishes the replies in progress, and tells watchers why their streams end. The agent is not closed. */
    @Override
    public void close() {
        keepAlive.cancel(false);
        timer.shutdownNow();
        try {
            workers.close();
            streams.end(new OrreryException(UNAVAILABLE, "the agent has stopped"));
            for (HttpListener listener : listeners) {
                listener.drain();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            listeners.forEach(HttpListener::close);
        }
    }

    private InetSocketAddress add(HttpListener listener) {
        listeners.add(listener);
        return listener.address();
    }
}
