package dev.orrery.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.services.CoordinationService;
import dev.orrery.agent.internal.services.MessageBacklog;
import dev.orrery.api.Delivery;
import dev.orrery.api.OrreryException;
import dev.orrery.coordination.Coordination;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Registration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A topic. Messages, of up to 64 KiB, go to those who are subscribed when they are published, and are not stored. */
public final class Multicast {
    private final CoordinationService service;
    private final String name;
    private final Audience audience;

    Multicast(CoordinationService service, String name, Audience audience) {
        this.service = service;
        this.name = requireNonNull(name);
        this.audience = audience;
    }

    /** A copy that publishes only to one zone's hosts. */
    public Multicast in(String zone) {
        return new Multicast(service, name, service.compile(() -> Audience.zone(zone, audience.predicate())));
    }

    /** A copy that publishes only to the hosts where an SQL condition holds. */
    public Multicast where(String condition) {
        return new Multicast(
                service, name, service.compile(() -> Audience.zone(audience.place(), requireNonNull(condition))));
    }

    public Delivery publish(String text) {
        return publish(text.getBytes(UTF_8));
    }

    /** Returns which hosts' subscribers have it, and which may not. */
    public Delivery publish(byte[] data) {
        return publish(List.of(data));
    }

    /** Publishes several in order. The receivers of the result have them all. */
    public Delivery publish(List<byte[]> messages) {
        return service.ask(publishing(messages));
    }

    /** Queues a message behind those before it. Messages that wait together share packets. */
    public CompletableFuture<Delivery> publishAsync(byte[] data) {
        return publishAsync(List.of(data));
    }

    public CompletableFuture<Delivery> publishAsync(List<byte[]> messages) {
        return service.submit(publishing(messages));
    }

    /** Returns once the listener will get whatever is published next. */
    public Subscription subscribe(MessageListener listener) {
        MessageBacklog backlog = new MessageBacklog(service, listener::received, listener::lost);
        CompletableFuture<Void> ready = new CompletableFuture<>();
        Registration registration = service.subscribe(
                coordination -> coordination.subscribers().subscribe(name, backlog, () -> ready.complete(null)),
                reason -> backlog.end(() -> listener.ended(reason)));
        Subscription subscription = () -> {
            backlog.close();
            registration.cancel();
        };
        try {
            service.ask(coordination -> ready);
        } catch (OrreryException e) {
            subscription.close();
            throw e;
        }
        return subscription;
    }

    private Function<Coordination, CompletableFuture<Delivery>> publishing(List<byte[]> messages) {
        List<byte[]> copies = messages.stream().map(byte[]::clone).toList();
        return coordination -> coordination.publisher().publish(name, copies, audience);
    }
}
