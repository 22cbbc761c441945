package dev.orrery.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.services.CoordinationService;
import dev.orrery.api.Answer;
import dev.orrery.api.CallReply;
import dev.orrery.api.CallResult;
import dev.orrery.api.Invariant;
import dev.orrery.api.OrreryException;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Names;
import dev.orrery.coordination.Coordination;
import dev.orrery.coordination.hosts.HostSearch;
import dev.orrery.coordination.hosts.Placement;
import dev.orrery.coordination.invariants.InvariantRules;
import dev.orrery.coordination.polls.RoundOptions;
import dev.orrery.coordination.polls.TallyRules;
import dev.orrery.coordination.polls.Votes;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Registration;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * Elections, votes, barriers, topics, placement, remote calls and invariants.
 *
 * <pre>{@code
 * Coordinator fleet = agent.coordinator();
 * fleet.election("scheduler").stand(10, leadership -> active.set(leadership.leading()));
 * fleet.barrier("migrated", 3).await(Duration.ofMinutes(5));
 * fleet.topic("cache").publish("flush");
 * }</pre>
 *
 * <p>Any thread may call any method, here and on what it returns. Every refusal is an {@link OrreryException}. An empty
 * {@code where} holds on every host.
 */
public final class Coordinator {
    private final Agent agent;
    private final CoordinationService service;

    Coordinator(Agent agent, CoordinationService service) {
        this.agent = agent;
        this.service = service;
    }

    public NamedElection election(String name) {
        return new NamedElection(service, name, Names.ROOT);
    }

    public Vote vote(String name) {
        return new Vote(service, name, new RoundOptions(0, Votes.DEFAULT_RETENTION_MILLIS), TallyRules.NONE);
    }

    /** A barrier that opens when that many hosts have arrived. */
    public Barrier barrier(String name, long count) {
        return new Barrier(service, name, count);
    }

    public Multicast topic(String name) {
        return new Multicast(service, name, Audience.EVERYONE);
    }

    /** Up to {@code limit} hosts where a condition holds, the nearest first, in the columns name and distance. */
    public Answer locate(String where, long limit) {
        requireNonNull(where);
        try (Reservation held = service.memory.open()) {
            HostSearch search = Errors.checked(
                    () -> service.memory.run("this condition", held, () -> new HostSearch(agent.name(), where, limit)));
            return service.ask(coordination -> coordination.locator().locate(search));
        }
    }

    /** The name of one host at which an expression, such as {@code load}, is low. Callers do not all get the same. */
    public String place(String by, String where) {
        return place(by, where, 1, "").rows().get(0).get(0).display();
    }

    /**
     * That many different such hosts, in the columns name and value.
     *
     * @param spread unless empty, an expression such as {@code zone}, whose values they share as little as they can
     */
    public Answer place(String by, String where, long count, String spread) {
        Placement placement = service.compile(() -> new Placement(by, where, count, spread));
        return placement.choose(agent.query(placement.sql()), ThreadLocalRandom.current());
    }

    /** Lets other hosts call a handler on this one, until the subscription or the agent closes. */
    public Subscription handle(String name, CallHandler handler) {
        requireNonNull(name);
        requireNonNull(handler);
        Registration registration = service.register(coordination -> coordination
                .calls()
                .handle(
                        name,
                        (call, reply) -> service.execute(() -> {
                            CallReply.Status status = CallReply.Status.FAILED;
                            byte[] data = "the handler threw an error".getBytes(UTF_8);
                            try {
                                data = handler.handle(call).clone();
                                status = CallReply.Status.OK;
                            } catch (Exception e) {
                                data = Objects.requireNonNullElse(e.getMessage(), e.toString())
                                        .getBytes(UTF_8);
                            } finally {
                                send(reply, status, data);
                            }
                        })));
        return registration::cancel;
    }

    /** Runs a handler, at most once, on each host of a zone where a condition holds, and gathers the replies. */
    public CallResult call(String name, byte[] data, String where, String zone, Duration timeout) {
        return service.ask(calling(name, data, where, zone, timeout));
    }

    public CompletableFuture<CallResult> callAsync(
            String name, byte[] data, String where, String zone, Duration timeout) {
        return service.submit(calling(name, data, where, zone, timeout));
    }

    /**
     * Defines an invariant for the whole fleet: either a condition that must be true on every host, or a SELECT that must
     * give no rows. Repeating it is harmless; other SQL under its name is refused, unless it is to replace that.
     */
    public void check(String name, String sql, boolean replace) {
        Invariant invariant = service.compile(() -> InvariantRules.of(name, sql));
        service.ask(coordination -> coordination.invariants().define(invariant, replace));
    }

    public void uncheck(String name) {
        requireNonNull(name);
        service.ask(coordination -> coordination.invariants().remove(name));
    }

    /** The fleet's invariants, by name. */
    public List<Invariant> checks() {
        return service.ask(coordination -> coordination.invariants().list());
    }

    /**
     * Asks every host now for an invariant's breaches, which are no rows while it holds. If none is found but some hosts
     * could not be asked, there is one row of NULLs.
     */
    public Answer breaches(String name) {
        return verdict(name).breaches();
    }

    /** Asks every host now whether an invariant holds, is broken, or cannot be known. */
    public Verdict verdict(String name) {
        requireNonNull(name);
        Invariant invariant =
                service.ask(coordination -> coordination.invariants().find(name));
        return new Verdict(agent.query(service.compile(() -> InvariantRules.breaches(invariant))));
    }

    private void send(BiConsumer<CallReply.Status, byte[]> reply, CallReply.Status status, byte[] data) {
        service.tell(() -> reply.accept(status, data));
    }

    private Function<Coordination, CompletableFuture<CallResult>> calling(
            String name, byte[] data, String where, String zone, Duration timeout) {
        requireNonNull(name);
        requireNonNull(data);
        requireNonNull(where);
        long timeoutMillis = MonotonicClock.millis(timeout);
        Audience audience = service.compile(() -> Audience.zone(zone, where));
        return coordination -> coordination.calls().call(name, data, audience, timeoutMillis);
    }
}
