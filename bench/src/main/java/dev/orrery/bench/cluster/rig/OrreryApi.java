package dev.orrery.bench.cluster.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Coverage;
import dev.orrery.api.Covered;
import dev.orrery.api.Value;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.jr.ob.JSON;

/** A client of one agent's HTTP API. A call throws {@link UncheckedIOException} if no reply comes. */
public final class OrreryApi {
    private static final int TIMEOUT_MILLIS = 60_000;
    private static final String DATA = "data: ";

    /** The agent replied with an error. */
    public static final class Refusal extends RuntimeException {
        private final int status;
        private final String body;

        Refusal(int status, String body) {
            this.status = status;
            this.body = body.strip();
        }

        public int status() {
            return status;
        }

        @Override
        public String getMessage() {
            return status + " " + body;
        }
    }

    public record Answer(List<List<Object>> rows, Coverage coverage) implements Covered {
        @SuppressWarnings("unchecked") // The API's documented shape.
        static Answer of(Map<String, Object> json) {
            return new Answer(
                    (List<List<Object>>) field(json, "rows"),
                    new Coverage((Integer) field(json, "hosts"), (List<String>) field(json, "missing"), (Integer)
                            field(json, "failed")));
        }

        /** A cell of the first row, with 0 for NULL. */
        public long number(int column) {
            return rows.get(0).get(column) instanceof Number number ? number.longValue() : 0;
        }
    }

    private final String base;
    private final Path tokenFile;
    private volatile @Nullable String token;

    public OrreryApi(String address, Path dataDirectory) {
        this.base = "http://" + address;
        this.tokenFile = dataDirectory.resolve("api.token");
    }

    public boolean isReady() {
        return succeeds("/readyz?allow_partial=true");
    }

    /** Whether it has joined, is not cut off, and can be reached by its peers. */
    public boolean isFullyReady() {
        return succeeds("/readyz");
    }

    private boolean succeeds(String path) {
        try {
            call("GET", path, null);
            return true;
        } catch (Refusal | UncheckedIOException notYet) {
            return false;
        }
    }

    public void set(Map<String, ?> attributes) {
        call("POST", "/v1/attributes", attributes);
    }

    public Map<String, Object> attributes() {
        return call("GET", "/v1/attributes", null);
    }

    public Answer query(String sql) {
        return Answer.of(call("POST", "/v1/query", Map.of("sql", sql)));
    }

    public void install(String name, String sql) {
        call("PUT", "/v1/queries/" + name, Map.of("sql", sql, "replace", true));
    }

    public void uninstall(String name) {
        call("DELETE", "/v1/queries/" + name, null);
    }

    /** The standing queries, as rows of a name and its SQL. */
    public List<?> queries() {
        return (List<?>) field(call("GET", "/v1/queries", null), "rows");
    }

    /** The leader of the agent's mesh. */
    public String leader() {
        return (String) field(call("GET", "/v1/leader", null), "leader");
    }

    public Answer get(String name) {
        return Answer.of(call("GET", "/v1/queries/" + name, null));
    }

    /** Hands over a standing query's answers until it has had so many, or the stream or the agent ends. */
    public void watch(String name, long answers, Consumer<Answer> listener) {
        follow(
                "/v1/queries/" + name + "/watch?allow_partial=true",
                null,
                answers,
                json -> listener.accept(Answer.of(json)));
    }

    public Map<String, Object> post(String path, Map<String, ?> body) {
        return call("POST", path, body);
    }

    /** Hands over a stream's events until it ends. With a body, the request is a POST. */
    public void follow(String path, @Nullable Object body, Consumer<Map<String, Object>> listener) {
        follow(path, body, Long.MAX_VALUE, listener);
    }

    private void follow(String path, @Nullable Object body, long limit, Consumer<Map<String, Object>> listener) {
        try (BufferedReader events =
                new BufferedReader(new InputStreamReader(open(body == null ? "GET" : "POST", path, body), UTF_8))) {
            events.lines()
                    .filter(line -> line.startsWith(DATA))
                    .map(line -> JSON.std.mapFrom(line.substring(DATA.length())))
                    .filter(json -> !json.containsKey("error"))
                    .limit(limit)
                    .forEach(listener);
        } catch (IOException | UncheckedIOException agentEnded) {
            // The listener keeps the last answer.
        }
    }

    private Map<String, Object> call(String method, String path, @Nullable Object body) {
        try (InputStream reply = open(method, path, body)) {
            return JSON.std.mapFrom(reply.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private InputStream open(String method, String path, @Nullable Object body) throws IOException {
        if (token == null) {
            token = Files.readString(tokenFile).strip();
        }
        HttpURLConnection http =
                (HttpURLConnection) URI.create(base + path).toURL().openConnection(Proxy.NO_PROXY);
        http.setRequestMethod(method);
        http.setReadTimeout(TIMEOUT_MILLIS);
        http.setRequestProperty("Authorization", "Bearer " + token);
        if (body != null) {
            http.setDoOutput(true);
            http.getOutputStream().write(Value.of(body).toJson().getBytes(UTF_8));
        }
        if (http.getResponseCode() != HttpURLConnection.HTTP_OK) {
            try (InputStream error = http.getErrorStream()) {
                throw new Refusal(http.getResponseCode(), new String(error.readAllBytes(), UTF_8));
            }
        }
        return http.getInputStream();
    }

    private static Object field(Map<String, Object> json, String name) {
        return Objects.requireNonNull(json.get(name), name);
    }
}
