package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.Coverage;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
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
 * This host's own requests. One waits for a complete tree, and if that breaks under it, runs again on the next. So a host can
 * be asked twice: services that must act at most once recognize the second copy themselves.
 */
final class TreeRequests {
    /** After this long an request makes do with what it has, or with the last tree. */
    private static final long PATIENCE_MILLIS = 6_000;

    /** The news that a tree has broken can come a little after the reply that shows it. */
    private static final long NEWS_MILLIS = 300;

    private final NodeContext context;
    private final Neighborhood neighborhood;
    private final Folding folding;
    private final MeshRouter router;
    private final List<Attempt> waiting = new ArrayList<>(0);

    TreeRequests(NodeContext context, Neighborhood neighborhood, Folding folding, MeshRouter router) {
        this.context = context;
        this.neighborhood = neighborhood;
        this.folding = folding;
        this.router = router;
    }

    void start(Scope scope, Request request, Consumer<Reply> done) {
        Attempt attempt = new Attempt(
                scope,
                request,
                request instanceof Request.ListChildren ? reply -> done.accept(Replies.liveChildren(reply)) : done);
        Link link = scope.isHost() ? neighborhood.link(scope.path()) : null;
        Folding.Whole whole = folding.whole();
        if (whole != null && scope.equals(Scope.host(context.self.name()))) {
            attempt.runOn(whole.tree());
        } else if (link != null) {
            router.askNeighbor(link, attempt.job(), attempt::returned);
        } else {
            attempt.advance();
        }
    }

    long poll() {
        if (waiting.isEmpty()) {
            return Time.NEVER;
        }
        List<Attempt> due = List.copyOf(waiting);
        waiting.clear();
        due.forEach(Attempt::advance);
        return waiting.stream().mapToLong(Attempt::dueAt).reduce(Time.NEVER, Math::min);
    }

    private final class Attempt {
        private final Scope scope;
        private final Request request;
        private final Consumer<Reply> done;
        private final long startedAt = context.now();
        private long epoch = -1;
        private @Nullable Reply partial;
        private long returnedAt;

        Attempt(Scope scope, Request request, Consumer<Reply> done) {
            this.scope = scope;
            this.request = request;
            this.done = done;
        }

        ScatterGather.Job job() {
            return new ScatterGather.Job(request, startedAt + Overlay.ASK_MILLIS);
        }

        long dueAt() {
            long impatientAt = startedAt + PATIENCE_MILLIS;
            return partial != null && folding.isCurrent()
                    ? Math.min(impatientAt, returnedAt + NEWS_MILLIS)
                    : impatientAt;
        }

        void advance() {
            Folding.Whole whole = folding.whole();
            boolean inTime = context.time.since(startedAt) < PATIENCE_MILLIS;
            if (whole == null) {
                done.accept(Reply.lacking(scope.label()));
            } else if (inTime && folding.isCurrent() && whole.tree().epoch() != epoch) {
                runOn(whole.tree());
            } else if (context.now() < dueAt()) {
                waiting.add(this);
            } else if (partial == null) {
                runOn(whole.tree());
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
            }
        }
    }
}
