package dev.orrery.daemon;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.storage.DataDirectory;
import dev.orrery.agent.internal.storage.FileErrors;
import dev.orrery.agent.internal.storage.TextFile;
import dev.orrery.api.OrreryException;
import dev.orrery.daemon.settings.ApiFiles;
import dev.orrery.daemon.settings.ApiOptions;
import dev.orrery.server.ApiServer;
import dev.orrery.server.DaemonControl;
import dev.orrery.server.access.ApiTokens;
import dev.orrery.server.access.TlsIdentity;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * An agent's HTTP API, and the address and token files through which clients find it. The caller must hold the data
 * directory's lock.
 */
public final class PublishedApi implements AutoCloseable {

    private final ApiFiles files;
    private final ApiServer server;
    private final HostPort address;
    private final List<String> urls = new ArrayList<>();
    private final AtomicBoolean published = new AtomicBoolean(true);

    public PublishedApi(
            Agent agent, ApiOptions.Checked options, ApiFiles files, StopSignal stop, DaemonControl control) {
        this.files = files;
        TlsIdentity identity = options.identity();
        // Local commands use a loopback port without TLS, which would double their run time and fail once the
        // certificate expires.
        InetSocketAddress plain =
                identity == null ? options.address() : new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        server = new ApiServer(agent, plain, token(files.token()), control, () -> {
            // Remove the address file first. Closing the agent unlocks the directory, and another agent may then write
            // its own.
            withdraw();
            agent.close();
            stop.request();
        });
        address = HostPort.of(server.address());
        try {
            server.accept(options.tokens());
            if (identity != null) {
                urls.add("https://" + shown(options.address(), server.serveTls(options.address(), identity)));
            }
            urls.add("http://" + address);
            InetSocketAddress probes = options.probes();
            if (probes != null) {
                urls.add("http://" + shown(probes, server.serveProbes(probes)) + "/healthz");
            }
            DataDirectory.publish(files.address(), address.toString().getBytes(UTF_8));
        } catch (IOException e) {
            server.close();
            throw cannot("write", files.address(), e);
        } catch (OrreryException e) {
            server.close();
            throw e;
        }
    }

    public ApiServer server() {
        return server;
    }

    public HostPort address() {
        return address;
    }

    /** Applies new tokens, and a new certificate if TLS is served. The addresses do not change. */
    void reload(ApiOptions.Checked options) {
        server.accept(options.tokens());
        TlsIdentity identity = options.identity();
        if (identity != null) {
            server.renew(identity);
        }
    }

    /** All the URLs that are served, joined for a message. */
    public String urls() {
        return String.join(" and ", urls);
    }

    @Override
    public void close() {
        try (server) {
            withdraw();
        }
    }

    public static void delete(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            throw cannot("remove", file, e);
        }
    }

    /** The address to show. It uses the requested host, since a socket bound to 0.0.0.0 reports [::]. */
    private static HostPort shown(InetSocketAddress wanted, InetSocketAddress bound) {
        return new HostPort(wanted.getAddress().getHostAddress(), bound.getPort());
    }

    private void withdraw() {
        if (published.getAndSet(false)) {
            try {
                DataDirectory.withdraw(files.address());
            } catch (IOException e) {
                throw cannot("remove", files.address(), e);
            }
        }
    }

    /** Reads the API token, or makes one. It is kept across restarts, so that clients that have it keep working. */
    private static String token(Path file) {
        String token =
                Files.exists(file) ? TextFile.read(file, "the API token", 1).strip() : ApiTokens.generate();
        if (token.length() < ApiTokens.MIN_CHARS || !ApiTokens.isPrintable(token)) {
            throw new OrreryException(
                    UNAVAILABLE,
                    file + " must hold " + ApiTokens.MIN_CHARS
                            + " or more printable ASCII characters: delete it, and a new token is made");
        }
        // Written even if it exists, so that only its owner can read it, whoever created it.
        try {
            DataDirectory.ensure(file, token.getBytes(UTF_8));
        } catch (IOException e) {
            throw cannot("write", file, e);
        }
        return token;
    }

    private static OrreryException cannot(String verb, Path file, IOException cause) {
        return new OrreryException(UNAVAILABLE, "cannot " + verb + " " + file + ": " + FileErrors.reason(cause));
    }
}
