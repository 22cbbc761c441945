package dev.orrery.server;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.reactor.IOSession;
import org.apache.hc.core5.reactor.IOSessionListener;

/** Hangs up on connections past the limit, so that clients cannot use up the agent's memory or file descriptors. */
final class ConnectionLimit implements IOSessionListener {
    private static final int MAX_CONNECTIONS = 8192;

    private final Set<IOSession> open = ConcurrentHashMap.newKeySet();

    @Override
    public void connected(IOSession session) {
        if (open.size() >= MAX_CONNECTIONS) {
            session.close(CloseMode.IMMEDIATE);
        } else {
            open.add(session);
        }
    }

    @Override
    public void disconnected(IOSession session) {
        open.remove(session);
    }

    @Override
    public void startTls(IOSession session) {}

    @Override
    public void inputReady(IOSession session) {}

    @Override
    public void outputReady(IOSession session) {}

    @Override
    public void timeout(IOSession session) {}

    @Override
    public void exception(IOSession session, Exception error) {}
}
