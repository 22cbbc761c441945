package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.Coverage;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.ScatterGather;
import dev.orrery.protocol.overlay.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs this host's own requests. A request waits for a complete tree, and runs again on the next if that one breaks. So
 * a host can be asked twice: services that must act at most once recognize the second copy themselves.
 */
final class TreeRequests {

    private final NodeContext context;
    private final MeshTiming timing;
    private final Task task;
    private final Neighborhood neighborhood;
    private final TreeAggregation aggregation;
    private final MeshRouter router;
    private final List<Attempt> waiting = new ArrayList<>(0);

    TreeRequests(
            NodeContext context,
            MeshTiming timing,
            Neighborhood neighborhood,
            TreeAggregation aggregation,
            MeshRouter router) {
        this.context = context;
        this.timing = timing;
        this.neighborhood = neighborhood;
        this.aggregation = aggregation;
        this.router = router;
        this.task = context.scheduler.task(TurnStep.RETRY, this::advanceAll).wokenBy(aggregation.changes);
    }

    void start(Scope scope, Request request, Consumer<Reply> done) {
        Attempt attempt = new Attempt(
                scope,
                request,
                request instanceof Request.ListChildren
                        ? reply -> done.accept(ReplyPlanner.liveChildren(reply))
                        : done);
        Link link = scope.isHost() ? neighborhood.link(scope.path()) : null;
        TreeAggregation.CompleteTree complete = aggregation.complete();
        if (complete != null && scope.equals(Scope.host(context.self.name()))) {
            attempt.runOn(complete.tree());
        } else if (link != null) {
            router.askNeighbor(link, attempt.job(), attempt::returned);
        } else {
            attempt.advance();
        }
    }

    private long advanceAll() {
        List<Attempt> due = List.copyOf(waiting);
        waiting.clear();
        due.forEach(Attempt::advance);
        return Time.NEVER;
    }

    private final class Attempt {
        private final Scope scope;
        private final Request request;
        private final Consumer<Reply> done;
        private final long startedAt = context.now();
        private final long giveUpAt;
        private long epoch = -1;
        private @Nullable Reply partial;
        private long returnedAt;

        Attempt(Scope scope, Request request, Consumer<Reply> done) {
            this.scope = scope;
            this.request = request;
            this.done = done;
            this.giveUpAt = startedAt
                    + timing.towardAll(context).requestPatienceMillis() * request.timeoutMillis() / Overlay.ASK_MILLIS;
        }

        ScatterGather.Job job() {
            return new ScatterGather.Job(request, startedAt + request.timeoutMillis());
        }

        long dueAt() {
            return partial != null && aggregation.isCurrent()
                    ? Math.min(giveUpAt, returnedAt + timing.towardAll(context).brokenTreeNewsMillis())
                    : giveUpAt;
        }

        void advance() {
            TreeAggregation.CompleteTree complete = aggregation.complete();
            boolean inTime = context.now() < giveUpAt;
            if (complete == null) {
                done.accept(Reply.lacking(scope.label()));
            } else if (inTime && aggregation.isCurrent() && complete.tree().epoch() != epoch) {
                runOn(complete.tree());
            } else if (context.now() < dueAt()) {
                waiting.add(this);
                task.wakeAt(dueAt());
            } else if (partial == null) {
                runOn(complete.tree());
            } else {
                done.accept(partial);
            }
        }

        void runOn(Tree tree) {
            epoch = tree.epoch();
            try {
                router.spread(tree, scope, job(), null, this::returned);
            } catch (MalformedException e) {
                done.accept(new Reply(Coverage.NONE, new byte[0], String.valueOf(e.getMessage())));
            }
        }

        void returned(Reply reply) {
            if (reply.missing().isEmpty()) {
                done.accept(reply);
            } else {
                partial = reply;
                returnedAt = context.now();
                waiting.add(this);
                task.wake();
            }
        }
    }
}
