package dev.orrery.cli.daemon;

import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Agent;
import dev.orrery.agent.disk.DataDirectory;
import dev.orrery.agent.disk.FileErrors;
import dev.orrery.agent.disk.TextFile;
import dev.orrery.agent.net.HostPort;
import dev.orrery.cli.ApiFiles;
import dev.orrery.protocol.OrreryException;
import dev.orrery.server.ApiServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicBoolean;

/** An agent's HTTP API, and the files that lead clients to it. The caller holds the data directory. */
final class PublishedApi implements AutoCloseable {
    private static final int TOKEN_BYTES = 32;
    private static final int MIN_TOKEN_CHARS = 16;

    private final ApiFiles files;
    private final ApiServer server;
    private final HostPort address;
    private final AtomicBoolean published = new AtomicBoolean(true);

    PublishedApi(Agent agent, InetSocketAddress wanted, ApiFiles files, StopSignal stop) {
        this.files = files;
        server = new ApiServer(agent, wanted, token(files.token()), () -> {
            // Closing the agent frees the directory, after which its files may be another agent's.
            withdraw();
            agent.close();
            stop.request();
        });
        InetAddress host =
                wanted.getAddress().isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : wanted.getAddress();
        address = new HostPort(host.getHostAddress(), server.address().getPort());
        try {
            write(files.address(), address.toString());
        } catch (OrreryException e) {
            server.close();
            throw e;
        }
    }

    HostPort address() {
        return address;
    }

    @Override
    public void close() {
        try (server) {
            withdraw();
        }
    }

    static void delete(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot remove " + file + ": " + FileErrors.reason(e));
        }
    }

    private void withdraw() {
        if (published.getAndSet(false)) {
            delete(files.address());
        }
    }

    /** The token outlives a restart, so that whatever was given it goes on working. */
    private static String token(Path file) {
        String token;
        if (Files.exists(file)) {
            token = TextFile.read(file, "the API token", 1).strip();
        } else {
            byte[] secret = new byte[TOKEN_BYTES];
            new SecureRandom().nextBytes(secret);
            token = HexFormat.of().formatHex(secret);
        }
        if (token.length() < MIN_TOKEN_CHARS || !ApiFiles.isToken(token)) {
            throw new OrreryException(
                    UNAVAILABLE,
                    file + " must hold " + MIN_TOKEN_CHARS
                            + " or more printable ASCII characters: delete it, and a new token is made");
        }
        // Written even when it was there, so that it is private however it came to be.
        write(file, token);
        return token;
    }

    private static void write(Path file, String text) {
        try {
            DataDirectory.ensure(file, text.getBytes(UTF_8));
        } catch (IOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot write " + file + ": " + FileErrors.reason(e));
        }
    }
}
