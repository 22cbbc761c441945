package dev.orrery.server;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.mesh.NeighborStatus;
import dev.orrery.sql.Value;
import java.util.List;
import java.util.Map;

/** The endpoints that only an agent in a mesh has. */
final class MeshApi {
    private static final List<String> COLUMNS =
            List.of("name", "address", "status", "named_by", "length", "rtt_ms", "problem");

    private final Agent agent;

    MeshApi(Agent agent) {
        this.agent = agent;
    }

    Map<String, Map<String, Router.Endpoint>> routes() {
        return Map.of(
                "/v1/leader",
                Map.of("GET", (request, name) -> leader(request)),
                "/v1/neighbors",
                Map.of(
                        "GET", (request, name) -> neighbors(request),
                        "POST", (request, name) -> add(request),
                        "DELETE", (request, name) -> remove(request)));
    }

    private Reply leader(Request request) {
        request.parameters();
        return Reply.ok("{\"leader\":" + Json.quote(agent.mesh().leader()) + "}");
    }

    private Reply neighbors(Request request) {
        request.parameters();
        List<Value> rows = agent.mesh().neighbors().stream().map(MeshApi::row).toList();
        return Reply.ok("{\"columns\":" + Value.of(COLUMNS).toJson() + ",\"rows\":"
                + Value.of(rows).toJson() + "}");
    }

    private Reply add(Request request) {
        Request.Fields fields = request.fields("address", "cost");
        Object cost = fields.values().getOrDefault("cost", Value.NULL).toJava();
        if (cost == null) {
            agent.mesh().addNeighbor(fields.text("address"));
        } else if (cost instanceof Number number) {
            agent.mesh().addNeighbor(fields.text("address"), number.doubleValue());
        } else {
            throw new OrreryException(BAD_INPUT, "the field \"cost\" must be a number");
        }
        return Reply.ok("{}");
    }

    /** Says so if a link outlasts its removal here. */
    private Reply remove(Request request) {
        String address = request.parameters("address").text("address");
        List<String> namedBefore = agent.mesh().neighbors().stream()
                .filter(NeighborStatus::namedHere)
                .map(NeighborStatus::name)
                .toList();
        agent.mesh().removeNeighbor(address);
        List<String> warnings = agent.mesh().neighbors().stream()
                .filter(neighbor -> !neighbor.namedHere() && namedBefore.contains(neighbor.name()))
                .map(neighbor -> neighbor.name() + " names this host too, so the link stays until it is removed there")
                .toList();
        return Reply.ok("{\"warnings\":" + Value.of(warnings).toJson() + "}");
    }

    private static Value row(NeighborStatus neighbor) {
        boolean up = neighbor.isUp();
        String namedHere = neighbor.namedThere() ? "both" : "here";
        double length = neighbor.length();
        Value shownLength = length == Math.rint(length) ? Value.of((long) length) : Value.of(length);
        return Value.of(List.of(
                neighbor.name().isEmpty() ? Value.NULL : Value.of(neighbor.name()),
                Value.of(neighbor.address()),
                Value.of(up ? "up" : "down"),
                Value.of(neighbor.namedHere() ? namedHere : "there"),
                up ? shownLength : Value.NULL,
                up ? Value.of((long) neighbor.roundTripMillis()) : Value.NULL,
                up ? Value.NULL : Value.of(neighbor.problem())));
    }
}
