package dev.orrery.server;

import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.log.ThrottledLog;
import dev.orrery.server.metrics.HttpTraffic;
import java.net.SocketAddress;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.apache.hc.core5.http.EndpointDetails;
import org.apache.hc.core5.http.HttpConnection;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.reactor.IOSession;
import org.apache.hc.core5.reactor.IOSessionListener;
import org.apache.hc.core5.util.Timeout;

/**
 * Tracks one port's open connections, and closes them in three cases: when there are too many or the memory budget is spent, so that clients cannot
 * use up memory or file descriptors; when the client disconnects during a long reply, which the HTTP library would
 * otherwise wait to finish; and when the token behind a long reply is no longer accepted.
 */
final class Connections implements IOSessionListener {
    private record Ends(SocketAddress local, SocketAddress remote) {}

    private record Followed(IOSession session, BooleanSupplier permitted) {}

    private final ThrottledLog log;
    private final int limit;
    private final HttpTraffic traffic;
    private final ConnectionMemory memory;
    private final Map<String, ConnectionMemory.Account> accounts = new ConcurrentHashMap<>();
    private final Map<Ends, IOSession> open = new ConcurrentHashMap<>();

    /**
     * Each connection's addresses, kept because a closed socket no longer reports them. The key is the session id,
     * which stays the same when TLS starts.
     */
    private final Map<String, Ends> addresses = new ConcurrentHashMap<>();

    private final Map<String, Followed> followed = new ConcurrentHashMap<>();

    Connections(int limit, ConnectionMemory memory, HttpTraffic traffic, ThrottledLog log) {
        this.memory = memory;
        this.log = log;
        this.traffic = traffic;
        this.limit = limit;
    }

    /**
     * Monitors the connection of a long reply, and closes it as soon as the client disconnects or loses its permission.
     * With {@code silent}, the idle timeout is suspended too. Returns an action that stops the monitoring.
     */
    Runnable follow(HttpContext request, boolean silent, BooleanSupplier permitted) {
        EndpointDetails ends = HttpCoreContext.cast(request).getEndpointDetails();
        IOSession session = open.get(new Ends(ends.getLocalAddress(), ends.getRemoteAddress()));
        if (session == null) {
            return () -> {};
        }
        Timeout usual = session.getSocketTimeout();
        session.setSocketTimeout(silent ? Timeout.DISABLED : usual);
        followed.put(session.getId(), new Followed(session, permitted));
        closeIfEnded(session);
        if (!permitted.getAsBoolean()) {
            session.close(CloseMode.IMMEDIATE);
        }
        return () -> {
            followed.remove(session.getId());
            session.setSocketTimeout(usual);
        };
    }

    /** What to run whenever the HTTP library hands on a request's head, or a part of its body. */
    Runnable onParsed(HttpContext request) {
        EndpointDetails ends = HttpCoreContext.cast(request).getEndpointDetails();
        IOSession session = open.get(new Ends(ends.getLocalAddress(), ends.getRemoteAddress()));
        ConnectionMemory.Account account = session == null ? null : accounts.get(session.getId());
        return account == null ? () -> {} : () -> account.parsed(ends);
    }

    void closeUnauthorized() {
        followed.values().stream()
                .filter(reply -> !reply.permitted().getAsBoolean())
                .forEach(reply -> reply.session().close(CloseMode.IMMEDIATE));
    }

    @Override
    public void connected(IOSession session) {
        if (!addresses.containsKey(session.getId()) && (addresses.size() >= limit || !memory.tryAccept())) {
            session.close(CloseMode.IMMEDIATE);
        } else {
            Ends ends = new Ends(session.getLocalAddress(), session.getRemoteAddress());
            open.put(ends, session);
            accounts.computeIfAbsent(session.getId(), id -> memory.new Account());
            traffic.connected(addresses.put(session.getId(), ends) == null ? 1 : 0);
        }
    }

    @Override
    public void disconnected(IOSession session) {
        Ends ends = addresses.remove(session.getId());
        if (ends != null) {
            traffic.connected(-1);
            requireNonNull(accounts.remove(session.getId())).close();
            open.computeIfPresent(ends, (same, held) -> held.getId().equals(session.getId()) ? null : held);
        }
        followed.remove(session.getId());
    }

    /** A connection counts from the start of its handshake. */
    @Override
    public void startTls(IOSession session) {
        connected(session);
    }

    /** A socket at end of input stays readable, so this is called again after the HTTP library has seen the end. */
    @Override
    public void inputReady(IOSession session) {
        ConnectionMemory.Account account = accounts.get(session.getId());
        if (account != null
                && session.getHandler() instanceof HttpConnection http
                && !account.tryRead(http.getEndpointDetails())) {
            session.close(CloseMode.IMMEDIATE);
        }
        closeIfEnded(session);
    }

    private void closeIfEnded(IOSession session) {
        if (session.getHandler() instanceof HttpConnection http
                && !http.isOpen()
                && followed.containsKey(session.getId())) {
            session.close(CloseMode.IMMEDIATE);
        }
    }

    /**
     * Under TLS the end of input is read only once. The session then asks to write its close_notify, which calls this.
     */
    @Override
    public void outputReady(IOSession session) {
        if (!session.isOpen() && followed.containsKey(session.getId())) {
            session.close(CloseMode.IMMEDIATE);
        }
    }

    @Override
    public void timeout(IOSession session) {}

    @Override
    public void exception(IOSession session, Exception error) {
        report(error);
    }

    /**
     * Logs unexpected errors. Checked exceptions are skipped, since any client can cause them by disconnecting or
     * sending garbage.
     */
    void report(Exception error) {
        if (error instanceof ClosedSelectorException) {
            // Only stopping the listener closes its selectors.
            return;
        }
        if (isFromAccepting(error)) {
            log.add("an HTTP port cannot accept connections", error);
        } else if (error instanceof RuntimeException && !(error instanceof CancelledKeyException)) {
            log.add("a connection failed unexpectedly", error);
        }
    }

    /** The HTTP library reports failures of the listening port and of its connections through the same callback. */
    private static boolean isFromAccepting(Exception error) {
        return Arrays.stream(error.getStackTrace())
                .anyMatch(frame -> frame.getClassName().endsWith("ListeningIOReactor"));
    }
}
