package dev.orrery.protocol.zones;

import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Cells;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.support.Time;
import java.util.ArrayList;
import java.util.List;

/** A host's last word: a tombstone for the largest branch that it is alone in, sent until each neighbour has it. */
final class Farewell {
    private final Station station;
    private final long deadline;
    private final List<Runnable> waiting = new ArrayList<>();
    private int unconfirmed;

    Farewell(Station station, long deadline) {
        this.station = station;
        this.deadline = deadline;
    }

    void announce(View view, Spreader spreader) {
        for (int i = view.tables().size() - 1; i >= 0; i--) {
            Table table = view.tables().get(i);
            if (table.hasOthers()) {
                // Its zone's failed hosts are still failed.
                Head head = view.ownHead(table);
                Row.Status status = head.failed() > 0 ? Row.Status.FAILED : Row.Status.GONE;
                Row tombstone = Row.first(
                        table.own,
                        table.find(table.own),
                        status,
                        head.counting(0, head.failed(), 0),
                        Cells.NONE,
                        station);
                Update update = new Update.Whole(tombstone, station.config.forgetAfterMillis());
                byte[] message = spreader.push(table.scope.depth + 1, Catalog.News.NONE, List.of(update));
                for (Row row : table.others()) {
                    unconfirmed++;
                    station.transport.deliver(row.head().issuer().address(), message, () -> unconfirmed--);
                }
                return;
            }
        }
    }

    void then(Runnable done) {
        waiting.add(done);
    }

    long poll() {
        if (unconfirmed > 0 && station.now() < deadline) {
            return deadline;
        }
        List<Runnable> ready = List.copyOf(waiting);
        waiting.clear();
        ready.forEach(Runnable::run);
        return Time.NEVER;
    }
}
