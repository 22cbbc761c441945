package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.storage.DataDirectory;
import dev.orrery.agent.internal.storage.FileErrors;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.daemon.settings.ApiFiles;
import dev.orrery.server.Json;
import dev.orrery.server.access.ApiTokens;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URL;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Calls an agent's HTTP API. {@code HttpURLConnection} is ready in a fraction of the time {@code HttpClient} takes. */
final class AgentClient {
    private static final int CONNECT_MILLIS = 5_000;
    /** Longer than the agent's own deadlines, and than two of a watch's keep-alives. */
    private static final int READ_MILLIS = 40_000;

    private final HostPort address;
    private final String token;
    private final @Nullable ClientTls tls;
    private final boolean named;
    private int readMillis = READ_MILLIS;

    /** {@code named} is whether the user gave the address. */
    private AgentClient(HostPort address, boolean named, String token, @Nullable ClientTls tls) {
        if (!ApiTokens.isPrintable(token.strip())) {
            throw new OrreryException(BAD_INPUT, "the API token is empty or has characters that no token has");
        }
        this.address = address;
        this.named = named;
        this.tls = tls;
        this.token = token.strip();
    }

    /** The agent of the directory that the flag names, else the one at ORRERY_ADDR, else the default directory's. */
    static AgentClient find(@Nullable Path flag, Map<String, String> environment) {
        String address = environment.getOrDefault("ORRERY_ADDR", "");
        if (flag == null && !address.isEmpty()) {
            String token = environment.getOrDefault("ORRERY_TOKEN", "");
            if (token.isEmpty()) {
                throw new OrreryException(
                        BAD_INPUT,
                        "ORRERY_ADDR is set, so set ORRERY_TOKEN too, to that agent's api.token or one from `orrery token`");
            }
            return at(address.strip(), token, environment);
        }
        ApiFiles files = ApiFiles.locate(flag, environment);
        try {
            // A killed agent leaves its address file behind, and another process may have that port now. So send the
            // token only if an agent holds the directory's lock.
            if (DataDirectory.isLocked(files.directory())) {
                return new AgentClient(
                        HostPort.parse(Files.readString(files.address()), ApiFiles.DEFAULT_PORT),
                        false,
                        Files.readString(files.token()),
                        null);
            }
        } catch (NoSuchFileException e) {
            throw new OrreryException(
                    UNAVAILABLE, "the agent of " + files.directory() + " is not serving yet: try again in a moment");
        } catch (IOException e) {
            throw new OrreryException(
                    UNAVAILABLE, "cannot read the data directory " + files.directory() + ": " + FileErrors.reason(e));
        }
        throw new OrreryException(
                UNAVAILABLE,
                "no agent is running on the data directory " + files.directory()
                        + ": start one with `orrery agent` or `orrery demo`, or name another with --data-dir");
    }

    /** A token leaves this machine only under TLS, so an address without a scheme is plain only on loopback. */
    private static AgentClient at(String url, String token, Map<String, String> environment) {
        boolean saysTls = url.regionMatches(true, 0, "https://", 0, "https://".length());
        boolean saysPlain = url.regionMatches(true, 0, "http://", 0, "http://".length());
        HostPort address = HostPort.parse(url.replaceAll("(?i)^https?://|/$", ""), ApiFiles.DEFAULT_PORT);
        if (!saysTls) {
            InetSocketAddress resolved = address.resolve();
            if (resolved.getAddress().isLoopbackAddress()) {
                return new AgentClient(HostPort.of(resolved), true, token, null);
            }
        }
        if (saysPlain) {
            throw new OrreryException(
                    BAD_INPUT, "ORRERY_ADDR would send the token to " + address + " in plain text: use https://");
        }
        return new AgentClient(
                address, true, token, new ClientTls(environment.getOrDefault(ClientTls.AUTHORITY_VARIABLE, "")));
    }

    /** Removes the read timeout, for requests that carry a timeout of their own. */
    AgentClient withoutTimeout() {
        return within(0);
    }

    AgentClient within(int millis) {
        readMillis = millis;
        return this;
    }

    String origin() {
        return (tls == null ? "http://" : "https://") + address;
    }

    static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }

    String call(String method, String target) {
        return call(method, target, null);
    }

    String call(String method, String target, @Nullable Map<String, ?> body) {
        try (InputStream reply = open(method, target, body)) {
            return new String(reply.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw lost(e);
        }
    }

    InputStream open(String method, String target, @Nullable Map<String, ?> body) throws IOException {
        // By default a POST that meets a broken connection is silently sent again.
        System.setProperty("sun.net.http.retryPost", "false");
        URL url = new URL(tls == null ? "http" : "https", address.host(), address.port(), target);
        HttpURLConnection http = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
        if (tls != null) {
            tls.applyTo(http);
        }
        http.setConnectTimeout(CONNECT_MILLIS);
        http.setReadTimeout(readMillis);
        http.setInstanceFollowRedirects(false);
        http.setRequestMethod(method);
        http.setRequestProperty("Authorization", "Bearer " + token);
        http.setRequestProperty("Connection", "close");
        if (body != null) {
            http.setDoOutput(true);
            http.setRequestProperty("Content-Type", "application/json");
            http.getOutputStream().write(Value.of(body).toJson().getBytes(UTF_8));
        }
        int status = http.getResponseCode();
        if (status == HttpURLConnection.HTTP_OK) {
            return http.getInputStream();
        }
        try (InputStream error = http.getErrorStream()) {
            throw refusal(status, error == null ? "" : new String(error.readAllBytes(), UTF_8));
        }
    }

    OrreryException lost(IOException cause) {
        if (cause instanceof ConnectException || cause instanceof UnknownHostException) {
            String reason = cause instanceof ConnectException ? cause.getMessage() : "the name does not resolve";
            return new OrreryException(UNAVAILABLE, "no agent is running at " + address + " (" + reason + ")");
        }
        Optional<String> ofTls = tls == null ? Optional.empty() : ClientTls.explain(cause);
        if (ofTls.isPresent()) {
            return new OrreryException(UNAVAILABLE, "the agent at " + address + " " + ofTls.get());
        }
        // These are the JDK's messages for a reply that is not HTTP, which is what a TLS port gives to a plain request.
        boolean mayBeTls = tls == null
                && named
                && String.valueOf(cause.getMessage())
                        .matches("Invalid Http response|Unexpected end of file from server");
        return new OrreryException(
                UNAVAILABLE,
                "lost the agent at " + address + " (" + cause.getMessage() + ")"
                        + (mayBeTls ? ": if it serves TLS, begin ORRERY_ADDR with https://" : ""));
    }

    /** The message in an error's JSON; null if it is not one of the API's errors. */
    static @Nullable String errorIn(String json) {
        try {
            Value error = Json.fields(json).get("error");
            return error == null ? null : error.display();
        } catch (OrreryException notJson) {
            return null;
        }
    }

    private OrreryException refusal(int status, String body) {
        String message = errorIn(body);
        if (message == null) {
            return new OrreryException(
                    UNAVAILABLE, address + " answered with HTTP status " + status + ", and not as an agent would");
        }
        if (status == HttpURLConnection.HTTP_UNAUTHORIZED) {
            return new OrreryException(
                    UNAVAILABLE,
                    "the agent at " + address
                            + " refused the token: use the one in its api.token, or one that its --http-tokens lists");
        }
        if (status == HttpURLConnection.HTTP_NOT_FOUND) {
            return new OrreryException(OrreryException.Kind.NOT_FOUND, message);
        }
        boolean badInput =
                status == HttpURLConnection.HTTP_BAD_REQUEST || status == HttpURLConnection.HTTP_ENTITY_TOO_LARGE;
        return new OrreryException(badInput ? BAD_INPUT : UNAVAILABLE, message);
    }
}
