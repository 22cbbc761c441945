package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.api.NeighborStatus;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import java.util.List;

/** The endpoints that only an agent in a mesh has. */
final class MeshApi {
    private static final List<String> COLUMNS =
            List.of("name", "address", "status", "named_by", "length", "rtt_ms", "problem");

    private final Agent agent;

    MeshApi(Agent agent) {
        this.agent = agent;
    }

    List<Endpoint> endpoints() {
        return List.of(
                Endpoint.onWorker("GET /v1/leader", this::leader),
                Endpoint.onWorker("GET /v1/neighbors", this::neighbors),
                Endpoint.onWorker("POST /v1/neighbors", this::add),
                Endpoint.onWorker("DELETE /v1/neighbors", this::remove));
    }

    private HttpReply leader(ApiRequest request) {
        request.parameters();
        return HttpReply.ok(Json.object("leader", agent.mesh().leader()));
    }

    private HttpReply neighbors(ApiRequest request) {
        request.parameters();
        return HttpReply.table(COLUMNS, agent.mesh().neighbors().stream().map(MeshApi::row));
    }

    private HttpReply add(ApiRequest request) {
        ApiRequest.Fields fields = request.fields("address", "cost");
        Object cost = fields.values().getOrDefault("cost", Value.NULL).toJava();
        if (cost == null) {
            agent.mesh().addNeighbor(fields.text("address"));
        } else if (cost instanceof Number number) {
            agent.mesh().addNeighbor(fields.text("address"), number.doubleValue());
        } else {
            throw new OrreryException(BAD_INPUT, "the field \"cost\" must be a number");
        }
        return HttpReply.done();
    }

    /** Removes a neighbour. Warns if the link stays up because the other end names this host too. */
    private HttpReply remove(ApiRequest request) {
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
        return HttpReply.ok(Json.object("warnings", warnings));
    }

    private static List<Value> row(NeighborStatus neighbor) {
        boolean up = neighbor.isUp();
        String namedHere = neighbor.namedThere() ? "both" : "here";
        double length = neighbor.length();
        Value shownLength = length == Math.rint(length) ? Value.of((long) length) : Value.of(length);
        return List.of(
                neighbor.name().isEmpty() ? Value.NULL : Value.of(neighbor.name()),
                Value.of(neighbor.address()),
                Value.of(up ? "up" : "down"),
                Value.of(neighbor.namedHere() ? namedHere : "there"),
                up ? shownLength : Value.NULL,
                up ? Value.of((long) neighbor.roundTripMillis()) : Value.NULL,
                up ? Value.NULL : Value.of(neighbor.problem()));
    }
}
