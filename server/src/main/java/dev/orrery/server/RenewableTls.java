package dev.orrery.server;

import dev.orrery.server.access.TlsIdentity;
import java.net.SocketAddress;
import org.apache.hc.core5.concurrent.FutureCallback;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.nio.ssl.TlsStrategy;
import org.apache.hc.core5.net.NamedEndpoint;
import org.apache.hc.core5.reactor.ssl.SSLBufferMode;
import org.apache.hc.core5.reactor.ssl.TransportSecurityLayer;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/** Starts TLS on each new connection, with the latest certificate. */
final class RenewableTls implements TlsStrategy {
    private static final Timeout HANDSHAKE = Timeout.ofSeconds(10);

    private volatile TlsIdentity identity;

    RenewableTls(TlsIdentity identity) {
        this.identity = identity;
    }

    void renew(TlsIdentity newer) {
        identity = newer;
    }

    @Override
    @SuppressWarnings("deprecation") // It is abstract, so it must be here.
    public boolean upgrade(
            TransportSecurityLayer session,
            HttpHost host,
            SocketAddress local,
            SocketAddress remote,
            Object attachment,
            Timeout timeout) {
        upgrade(session, host, attachment, timeout, null);
        return true;
    }

    @Override
    public void upgrade(
            TransportSecurityLayer session,
            NamedEndpoint endpoint,
            Object attachment,
            Timeout unused,
            @Nullable FutureCallback<TransportSecurityLayer> done) {
        session.startTls(
                identity.context(),
                endpoint,
                SSLBufferMode.DYNAMIC,
                (same, engine) -> engine.setEnabledProtocols(new String[] {"TLSv1.3", "TLSv1.2"}),
                null,
                HANDSHAKE,
                done);
    }
}
