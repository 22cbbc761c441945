package dev.orrery.protocol.mesh;

import dev.orrery.protocol.fold.Errand;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Tally;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.MalformedException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This host's own errands. One waits for a complete tree, and if that breaks under it, runs again on the next. No host
 * handles a message twice, so a second run does no harm.
 */
final class Requests {
    /** After this long an errand makes do with what it has, or with the last tree. */
    private static final long PATIENCE_MILLIS = 6_000;

    /** The news that a tree has broken can come a little after the tally that shows it. */
    private static final long NEWS_MILLIS = 300;

    private final Station station;
    private final Neighborhood neighborhood;
    private final Folding folding;
    private final Relay relay;
    private final List<Request> waiting = new ArrayList<>(0);

    Requests(Station station, Neighborhood neighborhood, Folding folding, Relay relay) {
        this.station = station;
        this.neighborhood = neighborhood;
        this.folding = folding;
        this.relay = relay;
    }

    void start(Scope scope, Errand errand, Consumer<Tally> done) {
        Request request = new Request(scope, errand, done);
        Link link = scope.isHost() ? neighborhood.link(scope.path()) : null;
        Folding.Whole whole = folding.whole();
        if (whole != null && scope.equals(Scope.host(station.self.name()))) {
            request.runOn(whole.tree());
        } else if (link != null) {
            relay.startAt(link, errand, request.deadline(), request::returned);
        } else {
            request.advance();
        }
    }

    long poll() {
        if (waiting.isEmpty()) {
            return Time.NEVER;
        }
        List<Request> due = List.copyOf(waiting);
        waiting.clear();
        due.forEach(Request::advance);
        return waiting.stream().mapToLong(Request::dueAt).reduce(Time.NEVER, Math::min);
    }

    private final class Request {
        private final Scope scope;
        private final Errand errand;
        private final Consumer<Tally> done;
        private final long startedAt = station.now();
        private long epoch = -1;
        private @Nullable Tally partial;
        private long returnedAt;

        Request(Scope scope, Errand errand, Consumer<Tally> done) {
            this.scope = scope;
            this.errand = errand;
            this.done = done;
        }

        long deadline() {
            return startedAt + Fabric.ASK_MILLIS;
        }

        long dueAt() {
            long impatientAt = startedAt + PATIENCE_MILLIS;
            return partial != null && folding.isCurrent()
                    ? Math.min(impatientAt, returnedAt + NEWS_MILLIS)
                    : impatientAt;
        }

        void advance() {
            Folding.Whole whole = folding.whole();
            boolean inTime = station.time.since(startedAt) < PATIENCE_MILLIS;
            if (whole == null) {
                done.accept(Tally.lacking(scope.label()));
            } else if (inTime && folding.isCurrent() && whole.tree().epoch() != epoch) {
                runOn(whole.tree());
            } else if (station.now() < dueAt()) {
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
                relay.start(tree, scope, errand, deadline(), this::returned);
            } catch (MalformedException e) {
                done.accept(new Tally(0, 0, List.of(), new byte[0], String.valueOf(e.getMessage())));
            }
        }

        void returned(Tally tally) {
            if (tally.missing().isEmpty()) {
                done.accept(tally);
            } else {
                partial = tally;
                returnedAt = station.now();
                waiting.add(this);
            }
        }
    }
}
