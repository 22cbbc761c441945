package dev.orrery.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.orrery.api.Answer;
import dev.orrery.api.Coverage;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.server.AnswerJson;
import dev.orrery.server.Json;
import dev.orrery.server.dashboard.Asset;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.Result;
import dev.orrery.sql.plan.Query;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Serves the dashboard over more hosts than one machine can run: they are rows, under the real SQL engine and its limits. */
final class PretendFleet implements AutoCloseable {
    private static final int GRID_WIDTH = 160;

    final AtomicInteger polls = new AtomicInteger();

    /** How many hosts the questions so far would have reached. */
    final AtomicInteger hostsAsked = new AtomicInteger();

    /** Zones whose hosts do not answer. */
    volatile List<String> missing = List.of();

    private final List<String> names;
    private final boolean mesh;
    private final HttpServer server;

    private record Row(Map<String, Object> values) implements Host {
        @Override
        public Value get(String column) {
            return Value.of(values.get(column));
        }

        @Override
        public Collection<String> columns() {
            return values.keySet();
        }
    }

    /** A mesh is a grid. */
    PretendFleet(int size, IntFunction<String> name, boolean mesh) throws IOException {
        this.names = IntStream.range(0, size).mapToObj(name).toList();
        this.mesh = mesh;
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/ui/", this::serve);
        server.start();
    }

    String link() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/ui/#code=any";
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private void serve(HttpExchange exchange) throws IOException {
        String name = exchange.getRequestURI().getPath().substring("/ui/".length());
        String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        Asset reply = Asset.named(name.isEmpty() ? "index.html" : name)
                .orElseGet(() -> new Asset("application/json", json(name, body)));
        byte[] bytes = reply.text().getBytes(UTF_8);
        exchange.getResponseHeaders().add("Content-Type", reply.type());
        exchange.sendResponseHeaders(200, bytes.length);
        exchange.getResponseBody().write(bytes);
        exchange.close();
    }

    private String json(String name, String body) {
        return switch (name) {
            case "session" -> "{\"session\": \"any\"}";
            case "status" -> status();
            case "graph" -> graph();
            case "v1/attributes" -> "{\"load\": 0, \"role\": \"db\"}";
            case "v1/query" -> answer(Json.fields(body));
            default -> "{\"rows\": []}";
        };
    }

    private String status() {
        polls.incrementAndGet();
        String first = names.get(0);
        return Value.of(Map.of(
                        "name", first, "version", "0", "hosts", names.size(), "failed", 0, "leader", mesh ? first : ""))
                .toJson();
    }

    private String graph() {
        hostsAsked.addAndGet(names.size());
        List<List<Integer>> links = IntStream.range(0, names.size())
                .boxed()
                .flatMap(to -> IntStream.of(to % GRID_WIDTH == 0 ? -1 : to - 1, to - GRID_WIDTH)
                        .filter(from -> from >= 0)
                        .mapToObj(from -> List.of(from, to)))
                .toList();
        List<List<Object>> hosts =
                names.stream().map(name -> List.<Object>of(name, false, 1)).toList();
        return Value.of(Map.of("hosts", hosts, "links", links, "missing", List.of()))
                .toJson();
    }

    private String answer(Map<String, Value> question) {
        String zone = requireNonNull(question.get("zone")).display();
        List<Value> parameters = ((Value.Array) requireNonNull(question.get("params"))).items();
        Query query = Query.compile(requireNonNull(question.get("sql")).display(), Limits.ONE_OFF, parameters, null);
        List<String> silent = missing;
        List<Row> hosts = IntStream.range(0, names.size())
                .filter(i -> Names.isBelow(names.get(i), zone))
                .filter(i -> !silent.contains(Names.parent(names.get(i))))
                .mapToObj(this::host)
                .toList();
        boolean fromTables = query.source() == Query.Source.CHILDREN;
        hostsAsked.addAndGet(fromTables ? 0 : hosts.size());
        Result result = query.answer(fromTables ? children(zone) : hosts);
        return AnswerJson.of(new Answer(
                        zone, result.columns(), result.rows(), new Coverage(hosts.size(), silent, 0), 0, List.of()))
                .toJson();
    }

    private Row host(int number) {
        String name = names.get(number);
        String role = number % 4 == 0 ? "db" : "web";
        return new Row(Map.of("name", name, "zone", Names.parent(name), "load", number % 997, "role", role));
    }

    private List<Row> children(String zone) {
        // A child zone's key ends in a slash.
        Map<String, Long> sizes = names.stream()
                .filter(name -> Names.isBelow(name, zone))
                .collect(groupingBy(
                        name -> {
                            int end = name.indexOf('/', zone.length() + 1);
                            return end < 0 ? name : name.substring(0, end + 1);
                        },
                        counting()));
        return sizes.entrySet().stream()
                .map(child -> new Row(Map.of(
                        "name",
                        Names.zone(child.getKey()),
                        "kind",
                        child.getKey().endsWith("/") ? "zone" : "host",
                        "members",
                        child.getValue(),
                        "failed",
                        0)))
                .toList();
    }
}
