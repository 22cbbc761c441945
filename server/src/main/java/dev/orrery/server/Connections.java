package dev.orrery.server;

import java.net.SocketAddress;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hc.core5.http.EndpointDetails;
import org.apache.hc.core5.http.HttpConnection;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.reactor.IOSession;
import org.apache.hc.core5.reactor.IOSessionListener;
import org.apache.hc.core5.util.Timeout;

/**
 * The open connections. It hangs up on those past the limit, so that clients cannot use up the agent's memory or file
 * descriptors, and on those whose client went in the middle of a long reply, which the server would wait to finish.
 */
final class Connections implements IOSessionListener {
    private static final int MAX_CONNECTIONS = 8192;

    private record Ends(SocketAddress local, SocketAddress remote) {}

    private final Map<Ends, IOSession> open = new ConcurrentHashMap<>();

    /** A closed socket no longer tells its addresses. */
    private final Map<IOSession, Ends> addresses = new ConcurrentHashMap<>();

    private final Set<IOSession> followed = ConcurrentHashMap.newKeySet();

    /**
     * Has a request's connection closed as soon as its client has gone, and if it is to be silent, not before. Returns
     * what undoes that.
     */
    Runnable follow(HttpContext request, boolean silent) {
        EndpointDetails ends = HttpCoreContext.cast(request).getEndpointDetails();
        IOSession session = open.get(new Ends(ends.getLocalAddress(), ends.getRemoteAddress()));
        if (session == null) {
            return () -> {};
        }
        Timeout usual = session.getSocketTimeout();
        session.setSocketTimeout(silent ? Timeout.DISABLED : usual);
        followed.add(session);
        inputReady(session);
        return () -> {
            followed.remove(session);
            session.setSocketTimeout(usual);
        };
    }

    @Override
    public void connected(IOSession session) {
        if (open.size() >= MAX_CONNECTIONS) {
            session.close(CloseMode.IMMEDIATE);
        } else {
            Ends ends = new Ends(session.getLocalAddress(), session.getRemoteAddress());
            open.put(ends, session);
            addresses.put(session, ends);
        }
    }

    @Override
    public void disconnected(IOSession session) {
        Ends ends = addresses.remove(session);
        if (ends != null) {
            open.remove(ends, session);
        }
        followed.remove(session);
    }

    @Override
    public void startTls(IOSession session) {}

    /** The end of the input stays readable, so this is called again once the server has met it. */
    @Override
    public void inputReady(IOSession session) {
        if (session.getHandler() instanceof HttpConnection http && !http.isOpen() && followed.contains(session)) {
            session.close(CloseMode.IMMEDIATE);
        }
    }

    @Override
    public void outputReady(IOSession session) {}

    @Override
    public void timeout(IOSession session) {}

    @Override
    public void exception(IOSession session, Exception error) {}
}
