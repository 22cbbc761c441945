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

/** An agent's HTTP API, and the files that lead clients to it. The caller holds the data directory. */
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
        // This machine's commands do without TLS, which would double their time and fail when the certificate expires.
        InetSocketAddress plain =
                identity == null ? options.address() : new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        server = new ApiServer(agent, plain, token(files.token()), control, () -> {
            // Closing the agent frees the directory, after which its files may be another agent's.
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

    /** Takes the tokens, and the certificate if it serves TLS. The addresses stay. */
    void reload(ApiOptions.Checked options) {
        server.accept(options.tokens());
        TlsIdentity identity = options.identity();
        if (identity != null) {
            server.renew(identity);
        }
    }

    /** Everywhere that it serves, as a phrase. */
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

    /** A socket that was asked to bind 0.0.0.0 says that it has bound [::]. */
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

    /** The token outlives a restart, so that whatever was given it goes on working. */
    private static String token(Path file) {
        String token =
                Files.exists(file) ? TextFile.read(file, "the API token", 1).strip() : ApiTokens.generate();
        if (token.length() < ApiTokens.MIN_CHARS || !ApiTokens.isPrintable(token)) {
            throw new OrreryException(
                    UNAVAILABLE,
                    file + " must hold " + ApiTokens.MIN_CHARS
                            + " or more printable ASCII characters: delete it, and a new token is made");
        }
        // Written even when it was there, so that it is private however it came to be.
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
