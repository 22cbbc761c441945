package dev.orrery.server.dns;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.log.ThrottledLog;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.net.LocalNetwork;
import dev.orrery.agent.internal.net.UdpPort;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.transport.Address;
import dev.orrery.server.runtime.DaemonThreads;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.slf4j.LoggerFactory;
import org.xbill.DNS.Name;

/** Serves standing queries' hosts by DNS, over UDP and over TCP on the same port. */
public final class DnsServer implements AutoCloseable {
    private static final ThrottledLog LOG = ThrottledLog.of(DnsServer.class);
    private static final int MAX_CONNECTIONS = 32;
    private static final int SILENCE_MILLIS = 5_000;
    private static final long ADDRESS_LISTING_MILLIS = 10_000;
    private static final int MAX_DOMAIN_CHARS = 128;
    private static final int TRIES_FOR_A_FREE_PORT = 10;

    private final Responder responder;
    private final LocalNetwork network;
    private final UdpPort udp;
    private final ServerSocket tcp;
    private final HostPort address;
    private final Set<Socket> connections = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool(new DaemonThreads("dns"));

    private volatile boolean closed;

    private DnsServer(Responder responder, InetSocketAddress wanted, LocalNetwork network) throws IOException {
        this.responder = responder;
        this.network = network;
        udp = UdpPort.bindDualStack(wanted);
        try {
            udp.replyFromAddressAsked(network);
            tcp = new ServerSocket(udp.address().getPort(), 0, wanted.getAddress());
        } catch (IOException | RuntimeException e) {
            udp.close();
            throw e;
        }
        address =
                new HostPort(wanted.getAddress().getHostAddress(), udp.address().getPort());
    }

    /** Starts serving the queries whose names pass the test, under a domain from {@link #domain}. */
    public static DnsServer start(Agent agent, InetSocketAddress wanted, String domain, Predicate<String> published) {
        Responder responder = new Responder(new Records(agent, Name.fromConstantString(domain + "."), published));
        for (int tries = 1; ; tries++) {
            try {
                DnsServer server = new DnsServer(
                        responder, wanted, AgentInternals.of(agent).addresses.network());
                server.threads.execute(server::serveUdp);
                server.threads.execute(server::serveTcp);
                return server;
            } catch (IOException e) {
                // A port that is free for UDP may be taken for TCP.
                if (wanted.getPort() != 0 || tries == TRIES_FOR_A_FREE_PORT) {
                    throw new OrreryException(
                            UNAVAILABLE,
                            "cannot serve DNS on " + HostPort.of(wanted) + " (" + e.getMessage()
                                    + "): choose another --dns");
                }
            }
        }
    }

    /** A domain in its normal form. */
    public static String domain(String text) {
        String domain = text.toLowerCase(Locale.ROOT).replaceAll("^\\.|\\.$", "");
        if (domain.length() > MAX_DOMAIN_CHARS || !domain.matches("[a-z0-9_-]{1,63}(\\.[a-z0-9_-]{1,63})*")) {
            throw new OrreryException(BAD_INPUT, "'" + text + "' is not a domain such as orrery or fleet.example.com");
        }
        return domain;
    }

    public HostPort address() {
        return address;
    }

    @Override
    public void close() {
        closed = true;
        udp.close();
        closeQuietly(tcp);
        connections.forEach(DnsServer::closeQuietly);
        threads.shutdown();
    }

    private void serveUdp() {
        long listedAt = MonotonicClock.nowMillis();
        while (!closed) {
            try {
                udp.await(ADDRESS_LISTING_MILLIS);
                udp.drain(Integer.MAX_VALUE, this::serveDatagram);
                if (MonotonicClock.nowMillis() - listedAt >= ADDRESS_LISTING_MILLIS) {
                    listedAt = MonotonicClock.nowMillis();
                    udp.replyFromAddressAsked(network);
                }
            } catch (IOException | RuntimeException | Error e) {
                if (!closed) {
                    note(e);
                }
            }
        }
    }

    private void serveDatagram(Address from, byte[] request) {
        Optional<byte[]> reply = responder.respond(request, false);
        try {
            if (reply.isPresent()) {
                udp.send(from, reply.get());
            }
        } catch (IOException e) {
            note(e);
        }
    }

    private void serveTcp() {
        while (!tcp.isClosed()) {
            try {
                Socket socket = tcp.accept();
                if (connections.size() < MAX_CONNECTIONS && connections.add(socket)) {
                    serveInBackground(socket);
                } else {
                    socket.close();
                }
            } catch (IOException | RuntimeException | Error e) {
                note(e);
                // If descriptors or threads have run out, an immediate retry would only spin.
                LockSupport.parkNanos(MILLISECONDS.toNanos(100));
            }
        }
    }

    private void serveInBackground(Socket socket) {
        try {
            threads.execute(() -> serveConnection(socket));
        } catch (OutOfMemoryError | RejectedExecutionException noThread) {
            connections.remove(socket);
            closeQuietly(socket);
            throw noThread;
        }
    }

    private void serveConnection(Socket socket) {
        try (socket) {
            socket.setSoTimeout(SILENCE_MILLIS);
            DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
            Optional<byte[]> reply = responder.respond(in.readNBytes(in.readUnsignedShort()), true);
            while (reply.isPresent()) {
                byte[] bytes = reply.get();
                socket.getOutputStream()
                        .write(ByteBuffer.allocate(Short.BYTES + bytes.length)
                                .putShort((short) bytes.length)
                                .put(bytes)
                                .array());
                reply = responder.respond(in.readNBytes(in.readUnsignedShort()), true);
            }
        } catch (IOException | RuntimeException | Error e) {
            note(e);
        } finally {
            connections.remove(socket);
        }
    }

    private static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            note(e);
        }
    }

    /** Logs an error. I/O errors are logged only at debug level, since any client can cause them. */
    private static void note(Throwable error) {
        if (error instanceof IOException) {
            LoggerFactory.getLogger(DnsServer.class).debug("a DNS request was dropped: {}", error.toString());
        } else {
            LOG.add("a DNS request failed unexpectedly", error);
        }
    }
}
