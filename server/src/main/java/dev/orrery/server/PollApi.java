package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Barrier;
import dev.orrery.agent.Coordinator;
import dev.orrery.agent.Vote;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Quorum;
import dev.orrery.coordination.polls.RoundOptions;
import dev.orrery.coordination.polls.Votes;
import java.util.List;
import org.apache.hc.core5.http.HttpStatus;

/** The endpoints for votes and barriers. */
final class PollApi {
    private final Coordinator coordinator;

    PollApi(Agent agent) {
        this.coordinator = agent.coordinator();
    }

    List<Endpoint> endpoints() {
        return List.of(
                Endpoint.onWorker("POST /v1/votes/NAME", this::vote),
                Endpoint.onWorker("GET /v1/votes/NAME", this::tally),
                Endpoint.onWorker("POST /v1/barriers/NAME", this::barrier));
    }

    private HttpReply vote(ApiRequest request) {
        ApiRequest.Fields fields = request.fields("choice", "weight", "generation", "retain_ms");
        long generation = coordinator
                .vote(request.name())
                .generation(fields.whole("generation", 0))
                .retain(fields.millis("retain_ms", Votes.DEFAULT_RETENTION_MILLIS))
                .cast(fields.text("choice"), fields.whole("weight", 1));
        return HttpReply.ok(Json.object("generation", generation));
    }

    private HttpReply tally(ApiRequest request) {
        ApiRequest.Fields fields =
                request.parameters("generation", "quorum", "electorate", "wait_ms", "verify", "max_weight");
        Quorum majority = fields.has("electorate") ? Quorum.majorityOf(fields.whole("electorate", 0)) : Quorum.NONE;
        Quorum quorum = fields.has("quorum")
                ? new Quorum(Quorum.of(fields.whole("quorum", 0)).weight(), majority.electorate())
                : majority;
        Vote vote = coordinator
                .vote(request.name())
                .generation(fields.whole("generation", 0))
                .maxWeight(fields.whole("max_weight", 0));
        return DeferredReply.of(
                (fields.flag("verify") ? vote.verified() : vote).tallyAsync(quorum, fields.millis("wait_ms", 0)),
                count -> HttpReply.ok(CoordinationJson.of(count, quorum)));
    }

    private HttpReply barrier(ApiRequest request) {
        ApiRequest.Fields fields = request.fields("count", "timeout_ms", "party", "generation", "retain_ms", "late_ms");
        if (!fields.has("count")) {
            throw new OrreryException(BAD_INPUT, "the field \"count\" is missing");
        }
        Barrier barrier = coordinator
                .barrier(request.name(), fields.whole("count", 0))
                .party(fields.text("party", ""))
                .late(fields.millis("late_ms", RoundOptions.DEFAULT_LATE_MILLIS))
                .generation(fields.whole("generation", 0));
        Barrier retained = fields.has("retain_ms") ? barrier.retain(fields.millis("retain_ms", 0)) : barrier;
        return DeferredReply.of(
                retained.arrive(fields.millis("timeout_ms", Barrier.FOREVER.toMillis())),
                passage -> HttpReply.json(
                        passage.passed() ? HttpStatus.SC_OK : HttpStatus.SC_GATEWAY_TIMEOUT,
                        CoordinationJson.of(passage)));
    }
}
