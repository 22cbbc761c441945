package dev.orrery.coordination.hosts;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.protocol.services.Services;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Finds the nearest hosts where a condition holds. Where hosts reach only their neighbours, nearness is counted in
 * hops. Otherwise it asks this host's zone, then that zone's parent, and so on.
 */
public final class Locator {
    private static final List<String> COLUMNS = List.of("name", "distance");

    private final Services services;

    public Locator(Services services) {
        this.services = services;
        HopSearch.answerOn(services.broadcast(), services.membership());
    }

    /** The hosts' names, nearest first, each with the hops to it or how many zones up it was found; 0 is this host. */
    public CompletableFuture<Answer> locate(HostSearch search) {
        if (!services.membership().reachesAllDirectly()) {
            return new HopSearch(services, search).start();
        }
        return widen(search, Names.parent(services.membership().self()), 1, new LinkedHashMap<>());
    }

    static Answer answer(Answer asked, Map<String, Long> distances) {
        return asked.withRows(
                COLUMNS,
                distances.entrySet().stream()
                        .map(host -> List.of(Value.of(host.getKey()), Value.of(host.getValue())))
                        .toList());
    }

    private CompletableFuture<Answer> widen(HostSearch search, String zone, long distance, Map<String, Long> found) {
        return services.queries().apply(search.query, zone).thenCompose(answer -> {
            for (List<Value> row : answer.rows()) {
                String host = row.get(0).display();
                if (found.size() < search.limit) {
                    found.putIfAbsent(host, host.equals(services.membership().self()) ? 0 : distance);
                }
            }
            if (found.size() < search.limit && !zone.equals(Names.ROOT)) {
                return widen(search, Names.parent(zone), distance + 1, found);
            }
            return CompletableFuture.completedFuture(answer(answer, found));
        });
    }
}
