package dev.orrery.coordination.hosts;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.protocol.Node;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Finds the nearest hosts where a condition holds: by asking this host's zone, then its parent, and so on; or by hops. */
public final class Locator {
    private static final List<String> COLUMNS = List.of("name", "distance");

    private final Node node;

    public Locator(Node node) {
        this.node = node;
        Rings.answerOn(node.platform());
    }

    /** The hosts' names, nearest first, each with the hops to it or how many zones up it was found; 0 is this host. */
    public CompletableFuture<Answer> locate(HostSearch search) {
        if (node.platform().isMesh()) {
            return new Rings(node.platform(), search).start();
        }
        return widen(search, Names.parent(node.name()), 1, new LinkedHashMap<>());
    }

    static Answer answer(Answer asked, Map<String, Long> distances) {
        return asked.withRows(
                COLUMNS,
                distances.entrySet().stream()
                        .map(host -> List.of(Value.of(host.getKey()), Value.of(host.getValue())))
                        .toList());
    }

    private CompletableFuture<Answer> widen(HostSearch search, String zone, long distance, Map<String, Long> found) {
        return node.query(search.query, zone).thenCompose(reading -> {
            Answer answer = reading.answer();
            for (List<Value> row : answer.rows()) {
                String host = row.get(0).display();
                if (found.size() < search.limit) {
                    found.putIfAbsent(host, host.equals(node.name()) ? 0 : distance);
                }
            }
            if (found.size() < search.limit && !zone.equals(Names.ROOT)) {
                return widen(search, Names.parent(zone), distance + 1, found);
            }
            return CompletableFuture.completedFuture(answer(answer, found));
        });
    }
}
