package dev.orrery.bench.interfaces;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Coordinator;
import dev.orrery.agent.Lease;
import dev.orrery.api.Quorum;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.jr.ob.JSON;

/** The operations of coordination. Every host subscribes, handles calls and stands for election. */
final class CoordinationOperations {
    private static final Duration WAIT = Duration.ofSeconds(10);
    private static final String EVERYONE = "v >= 0";

    private final LocalFleet fleet;
    private final Coordinator coordinator;
    private final String payload;
    private long counter;

    CoordinationOperations(LocalFleet fleet) {
        this.fleet = fleet;
        this.coordinator = fleet.agent.coordinator();
        this.payload = "x".repeat(fleet.size.payloadBytes);
        for (Agent agent : fleet.agents()) {
            agent.coordinator().topic("news").subscribe(message -> {});
            agent.coordinator().handle("echo", call -> call.data());
            agent.coordinator().election("chair").stand(1, leadership -> {});
            agent.coordinator().vote("motion").cast("yes");
        }
        coordinator.check("valued", "v IS NOT NULL", false);
    }

    List<TimedOperation> operations() {
        return Stream.of(deciding(), sending(), locking()).flatMap(List::stream).toList();
    }

    private List<TimedOperation> deciding() {
        return List.of(
                new TimedOperation(
                        "Name an election's leader",
                        () -> coordinator.election("chair").leader(),
                        () -> fleet.http("GET /v1/elections/chair"),
                        () -> fleet.command("leader", "chair")),
                new TimedOperation(
                        "Vote",
                        () -> coordinator.vote(newName()).cast("yes"),
                        () -> fleet.http("POST /v1/votes/" + newName(), Map.of("choice", "yes")),
                        () -> fleet.command("vote", newName(), "yes")),
                new TimedOperation(
                        "Tally",
                        () -> coordinator.vote("motion").tally(Quorum.NONE),
                        () -> fleet.http("GET /v1/votes/motion"),
                        () -> fleet.command("tally", "motion")),
                new TimedOperation(
                        "Pass a barrier of one",
                        () -> coordinator.barrier(newName(), 1).await(WAIT),
                        () -> fleet.http("POST /v1/barriers/" + newName(), Map.of("count", 1)),
                        () -> fleet.command("barrier", newName(), "--count=1")),
                new TimedOperation(
                        "Test an invariant",
                        () -> coordinator.breaches("valued"),
                        () -> fleet.http("GET /v1/checks/valued"),
                        () -> fleet.command("check", "valued")));
    }

    private List<TimedOperation> sending() {
        return List.of(
                new TimedOperation(
                        "Publish to all",
                        () -> coordinator.topic("news").publish(payload),
                        () -> fleet.http("POST /v1/topics/news", Map.of("data", payload)),
                        () -> fleet.command("publish", "news", payload)),
                new TimedOperation(
                        "Call all",
                        () -> coordinator.call("echo", payload.getBytes(UTF_8), EVERYONE, "/", WAIT),
                        () -> fleet.http("POST /v1/calls/echo", Map.of("data", payload, "where", EVERYONE)),
                        () -> fleet.command("call", "echo", payload, "--where", EVERYONE)),
                new TimedOperation(
                        "Locate",
                        () -> coordinator.locate(EVERYONE, 1),
                        () -> fleet.http("POST /v1/locate", Map.of("where", EVERYONE)),
                        () -> fleet.command("locate", "--where", EVERYONE)),
                new TimedOperation(
                        "Place",
                        () -> coordinator.place("v", EVERYONE),
                        () -> fleet.http("POST /v1/place", Map.of("by", "v", "where", EVERYONE)),
                        () -> fleet.command("place", "--by=v", "--where", EVERYONE)));
    }

    private List<TimedOperation> locking() {
        return List.of(
                new TimedOperation(
                        "Lock and unlock",
                        () -> {
                            try (Lease lease = fleet.agent.locks().lock("door")) {
                                return lease.fence();
                            }
                        },
                        () -> {
                            Map<String, Object> ticket =
                                    JSON.std.mapFrom(fleet.http("POST /v1/locks/door", Map.of("wait_ms", 1000)));
                            return fleet.http(
                                    "POST /v1/locks/door/release",
                                    Map.of("lease", requireNonNull(ticket.get("lease"))));
                        },
                        () -> fleet.command("lock", "door", "--", "true")),
                new TimedOperation(
                        "List the voters",
                        () -> fleet.agent.locks().voters(),
                        () -> fleet.http("GET /v1/voters"),
                        () -> fleet.command("voters")));
    }

    private String newName() {
        return "n" + ++counter;
    }
}
