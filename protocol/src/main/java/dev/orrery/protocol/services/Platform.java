package dev.orrery.protocol.services;

import dev.orrery.base.Scheduler;
import dev.orrery.base.Step;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.trust.Signer;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The old face of {@link Services}, for the classes that have yet to move to that. */
public final class Platform {
    public static final String RESERVED = Notices.RESERVED;

    private final Services services;

    public Platform(Services services) {
        this.services = services;
    }

    public Services services() {
        return services;
    }

    public String name() {
        return services.membership().self();
    }

    public long run() {
        return services.membership().run();
    }

    public long now() {
        return services.scheduler().now();
    }

    public Scheduler scheduler() {
        return services.scheduler();
    }

    public Time time() {
        return services.scheduler().time();
    }

    public boolean certified() {
        return signer().certified();
    }

    public Signer signer() {
        return services.signer();
    }

    public RandomGenerator random() {
        return services.context().random;
    }

    public boolean joined() {
        return services.membership().joined();
    }

    public void requireJoined() {
        services.membership().requireJoined();
    }

    public void soon(Runnable action) {
        services.scheduler().soon(action);
    }

    public Timer after(long millis, Runnable action) {
        return services.scheduler().after(millis, action);
    }

    public Timer at(long millis, Runnable action) {
        return services.scheduler().at(millis, action);
    }

    public void whenIdle(Runnable action) {
        services.scheduler().everyTurn(Step.FLUSH, () -> {
            action.run();
            return Time.NEVER;
        });
    }

    public void observe(Runnable action) {
        services.membership().onChange(action);
    }

    public String hub() {
        return services.membership().hub();
    }

    public Headcount headcount() {
        return services.membership().headcount();
    }

    public boolean isCutOff() {
        return services.membership().isIsolated();
    }

    public void warn(String topic, String message) {
        services.log().warn(topic, message);
    }

    public boolean isMesh() {
        return !services.membership().reachesAllDirectly();
    }

    public boolean matches(String predicate) {
        return services.broadcast().matches(predicate);
    }

    public List<String> peers() {
        return services.membership().peers();
    }

    public void post(String key, @Nullable String value) {
        services.notices().set(key, value);
    }

    public Map<String, String> least() {
        return services.notices().least();
    }

    public void enlist(String key, Consumer<Responses> done) {
        services.broadcast().joinGroup(key, done);
    }

    public void respondToEnlistments(Broadcast.Responder responder) {
        services.broadcast().respondToJoins(responder);
    }

    public void withdraw(String key) {
        services.broadcast().leaveGroup(key);
    }

    public Messenger posts() {
        return services.messenger();
    }

    public void respond(String topic, Broadcast.Responder responder) {
        services.broadcast().respond(topic, responder);
    }

    public void respondToProven(String topic, Broadcast.Responder responder) {
        services.broadcast().respondToSigned(topic, responder);
    }

    public void ask(Audience audience, String topic, byte[] payload, Consumer<Responses> done) {
        services.broadcast().ask(audience, topic, payload, done);
    }
}
