package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.MalformedException;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import dev.orrery.fields.Device;
import dev.orrery.fields.Encoding;
import dev.orrery.fields.Engine;
import dev.orrery.fields.Export;
import dev.orrery.fields.Inbox;
import dev.orrery.fields.NodeId;
import dev.orrery.fields.Program;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.AgentId;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/** Runs the rounds of one {@code fields} program: one each period, and extra ones when it is woken. */
final class Rounds<R> {
    private record Received(byte[] bytes, Export export, Link link, long at) {}

    final Device<R> device;

    private final NodeContext context;
    private final Task task;
    private final Engine<R> engine;
    private final Encoding encoding;
    private final long periodMillis;
    private final ToDoubleFunction<Link> length;
    private final Map<AgentId, Received> received = new LinkedHashMap<>(4);
    private final Inbox inbox = new Inbox();

    /** Limits the extra rounds. Values that count up to a bound would otherwise do so as fast as the links allow. */
    private final TokenBucket reactions = new TokenBucket(30, 100);

    private long tickAt = Time.LONG_AGO;
    private boolean woken;

    /** @param task the one that calls {@link #run} */
    Rounds(
            NodeContext context,
            Task task,
            Program<R> program,
            Encoding encoding,
            Duration period,
            ToDoubleFunction<Link> length) {
        this.context = context;
        this.task = task;
        this.engine = new Engine<>(program, period);
        this.encoding = encoding;
        this.length = length;
        this.periodMillis = period.toMillis();
        this.device = engine.device(NodeId.of(context.self.name()));
    }

    /** Returns whether the export differs from that neighbour's last. Throws {@link MalformedException}. */
    boolean receive(Link link, byte[] bytes) {
        Received before = received.get(link.adjacency.agent);
        Export export = before != null && Arrays.equals(before.bytes, bytes) ? before.export : decode(link, bytes);
        received.put(link.adjacency.agent, new Received(bytes, export, link, context.now()));
        return before == null || !before.export.equals(export);
    }

    /** The encoding may run a user's readers, which can throw anything. */
    private Export decode(Link link, byte[] bytes) {
        try {
            return engine.decode(NodeId.of(link.name()), bytes, encoding);
        } catch (Throwable e) {
            throw new MalformedException(Objects.requireNonNullElseGet(e.getMessage(), e::toString));
        }
    }

    void forget(Link link) {
        received.remove(link.adjacency.agent);
    }

    void forgetOlderThan(long millis) {
        received.values().removeIf(last -> context.time.since(last.at) >= millis);
    }

    /** Asks for an extra round. */
    void wake() {
        woken = true;
        task.wakeAt(dueAt());
    }

    long dueAt() {
        return woken ? Math.min(tickAt, reactions.solventAt(context.now())) : tickAt;
    }

    /** Whether the round that is due is a periodic one. */
    boolean isTick() {
        return context.now() >= tickAt;
    }

    /** Runs the round that is due, and throws what the program throws. */
    R run(double clockSeconds) {
        long now = context.now();
        woken = false;
        inbox.clear();
        received.values()
                .forEach(last -> inbox.add(last.export, length.applyAsDouble(last.link), (now - last.at) / 1000.0));
        if (isTick()) {
            tickAt = now - tickAt < periodMillis ? tickAt + periodMillis : now + periodMillis;
            return device.run(inbox, clockSeconds);
        }
        reactions.spend(1, now);
        return device.react(inbox, clockSeconds);
    }

    /** What neighbours are to see of the last round. */
    byte[] export() {
        return engine.encode(device.export(), encoding);
    }
}
