package dev.orrery.coordination.hosts;

import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;

import dev.orrery.api.Answer;
import dev.orrery.api.Coverage;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Broadcast;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Responses;
import dev.orrery.protocol.services.Services;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/**
 * One breadth-first search of a mesh. Each host that is asked says whether it matches and who its neighbours are, so the
 * distances are over all links, and not only those of the tree.
 */
final class HopSearch {
    private static final String TOPIC = "locate";

    /** Past this many, one question to everyone costs less than one to each. */
    private static final int MAX_ASKED_SINGLY = 64;

    private record Report(boolean matches, List<String> neighbors) {}

    private final Membership membership;
    private final Broadcast broadcast;
    private final HostSearch search;
    private final CompletableFuture<Answer> done = new CompletableFuture<>();
    private final Map<String, Report> reports = new HashMap<>();
    private final Set<String> reached = new HashSet<>();
    private final Set<String> missing = new TreeSet<>();
    private final Map<String, Long> found = new LinkedHashMap<>();
    private boolean askedEveryone;
    private int outstanding;
    private long failed;

    HopSearch(Services services, HostSearch search) {
        this.membership = services.membership();
        this.broadcast = services.broadcast();
        this.search = search;
    }

    static void answerOn(Broadcast broadcast, Membership membership) {
        broadcast.respond(
                TOPIC,
                (sender, in) -> new ByteWriter()
                        .bool(broadcast.matches(in.text()))
                        .list(membership.peers(), (neighbor, out) -> out.text(neighbor))
                        .toByteArray());
    }

    CompletableFuture<Answer> start() {
        reached.add(membership.self());
        ask(List.of(membership.self()), 0);
        return done;
    }

    private void ask(List<String> frontier, long hops) {
        askedEveryone = reached.size() > MAX_ASKED_SINGLY;
        List<Audience> audiences = askedEveryone
                ? List.of(Audience.EVERYONE)
                : frontier.stream().map(Audience::host).toList();
        byte[] question = new ByteWriter().text(search.condition).toByteArray();
        outstanding = audiences.size();
        for (Audience audience : audiences) {
            broadcast.ask(audience, TOPIC, question, responses -> {
                take(responses);
                if (--outstanding == 0) {
                    advance(frontier, hops);
                }
            });
        }
    }

    private void take(Responses responses) {
        OrreryException error = responses.error();
        if (error != null && error.kind() != NOT_FOUND) {
            done.completeExceptionally(error);
        }
        missing.addAll(responses.missing());
        failed = askedEveryone ? responses.failed() : failed + responses.failed();
        responses.replies().forEach((host, reply) -> {
            try {
                ByteReader in = new ByteReader(reply);
                reports.put(host, new Report(in.bool(), in.list(ByteReader::text)));
            } catch (MalformedException unreadable) {
                missing.add(host);
            }
        });
    }

    private void advance(List<String> first, long firstHops) {
        List<String> frontier = first;
        for (long hops = firstHops; !done.isDone(); hops++) {
            frontier = visit(frontier, hops);
            if (frontier.isEmpty() || found.size() == search.limit) {
                Answer asked = new Answer(
                        Names.ROOT,
                        List.of(),
                        List.of(),
                        new Coverage(reports.size(), List.copyOf(missing), failed),
                        0,
                        List.of());
                done.complete(Locator.answer(asked, found));
            } else if (!askedEveryone) {
                ask(frontier, hops + 1);
                return;
            }
        }
    }

    /** Notes the matches among the hosts at one distance, and returns the hosts one hop further. */
    private List<String> visit(List<String> frontier, long hops) {
        Set<String> next = new TreeSet<>();
        for (String host : frontier) {
            Report report = reports.getOrDefault(host, new Report(false, List.of()));
            if (report.matches && found.size() < search.limit) {
                found.put(host, hops);
            }
            report.neighbors.stream().filter(reached::add).forEach(next::add);
        }
        return List.copyOf(next);
    }
}
