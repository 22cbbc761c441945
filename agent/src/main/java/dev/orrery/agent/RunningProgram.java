package dev.orrery.agent;

import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.fields.MeshProgram;
import dev.orrery.fields.Sensor;
import dev.orrery.protocol.overlay.mesh.ProgramRun;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@code fields} program that an agent runs. Its rounds take the agent's one lock, so they must be quick and must not
 * call the agent. A round that throws is logged, and changes nothing.
 */
public final class RunningProgram<R> implements AutoCloseable {
    private final EventLoop loop;
    private final ProgramRun run;
    private volatile @Nullable R latest;
    private volatile boolean closed;

    RunningProgram(
            EventLoop loop, WorkerPool workers, AgentLog log, MeshProgram<R> program, Consumer<? super R> listener) {
        ConflatingQueue<R> results = new ConflatingQueue<>(workers, result -> {
            if (!closed) {
                log.guard("a listener of the program " + program.id(), () -> listener.accept(result));
            }
        });

        this.loop = loop;
        this.run = loop.call(node -> node.mesh().run(program, result -> {
            latest = result;
            results.offer(result);
        }));
    }

    /** The result of the latest round; empty if none has ended without throwing. */
    public Optional<R> result() {
        return Optional.ofNullable(latest);
    }

    /** Sets what the program reads from a sensor from its next round on. */
    public <T> void set(Sensor<T> sensor, T value) {
        requireNonNull(sensor.name());
        requireNonNull(value);
        loop.tell(node -> run.set(sensor, value));
    }

    @Override
    public void close() {
        closed = true;
        loop.tell(node -> run.stop());
    }
}
