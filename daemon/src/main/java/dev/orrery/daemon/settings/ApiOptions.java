package dev.orrery.daemon.settings;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.internal.net.AddressSpec;
import dev.orrery.api.OrreryException;
import dev.orrery.server.ApiServer;
import dev.orrery.server.access.ApiTokens;
import dev.orrery.server.access.TlsIdentity;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where the HTTP API is served, and to whom. */
public final class ApiOptions {
    private static final int DEFAULT_PROBE_PORT = 7462;

    /** The validated options, with the files that they name already read. */
    public record Checked(
            InetSocketAddress address,
            @Nullable TlsIdentity identity,
            ApiTokens tokens,
            @Nullable InetSocketAddress probes) {
        public Checked onAnyPort() {
            return new Checked(new InetSocketAddress(address.getAddress(), 0), identity, tokens, probes);
        }

        public Optional<String> warning() {
            return identity == null ? Optional.empty() : identity.lapse(Instant.now());
        }
    }

    @Option(
            names = "--http",
            paramLabel = "ADDR",
            description =
                    "Where to serve the HTTP API (default: 127.0.0.1:7461). Beyond loopback it needs --http-cert.")
    private @Nullable String http;

    @Option(
            names = "--http-cert",
            paramLabel = "FILE",
            description = "Serve the API with TLS: a PEM certificate and its chain.")
    private @Nullable Path certificate;

    @Option(
            names = "--http-key",
            paramLabel = "FILE",
            description = "That certificate's PEM private key, if it is not in the same file.")
    private @Nullable Path key;

    @Option(
            names = "--http-tokens",
            paramLabel = "FILE",
            description = "More tokens for the API, with their scopes. See `orrery token`.")
    private @Nullable Path tokens;

    @Option(
            names = "--health",
            paramLabel = "ADDR",
            description = "Also serve /healthz and /readyz here, without TLS (port: 7462).")
    private @Nullable String health;

    public boolean namesAddress() {
        return http != null;
    }

    public Checked check() {
        InetSocketAddress address =
                AddressSpec.resolve("--http", http == null ? "127.0.0.1" : http, ApiFiles.DEFAULT_PORT);
        if (certificate == null) {
            if (key != null) {
                throw new OrreryException(BAD_INPUT, "--http-key is the key of a certificate: add --http-cert");
            }
            ApiServer.requireLoopback(address);
        }
        return new Checked(
                address,
                certificate == null ? null : TlsIdentity.read(certificate, key == null ? certificate : key),
                tokens == null ? ApiTokens.NONE : ApiTokens.read(tokens),
                health == null ? null : AddressSpec.resolve("--health", health, DEFAULT_PROBE_PORT));
    }
}
