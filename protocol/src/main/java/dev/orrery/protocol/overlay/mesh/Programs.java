package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.fields.MeshProgram;
import dev.orrery.fields.Sensor;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Transport;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs users' {@code fields} programs, and carries their exports over the links that are up. */
final class Programs {
    private static final int MAX_PROGRAMS = 64;
    private static final int MAX_EXPORT_BYTES = 64 << 10;

    private final NodeContext context;
    private final Neighborhood neighborhood;
    private final Map<String, Run<?>> runs = new LinkedHashMap<>(2);
    private final Task task;

    /** By link and program, the number of the last export received, so that one that was overtaken is ignored. */
    private final Map<Link, Map<String, Long>> received = new HashMap<>(2);

    private long sequence;

    Programs(NodeContext context, Neighborhood neighborhood) {
        this.context = context;
        this.neighborhood = neighborhood;
        this.task = neighborhood.task(TurnStep.ELECT, this::runDue);
        neighborhood.changes.listen(() -> received.keySet().removeIf(Link::isClosed));
    }

    <R> ProgramRun start(MeshProgram<R> program, Consumer<R> listener) {
        if (runs.containsKey(program.id())) {
            throw new OrreryException(
                    OrreryException.Kind.CONFLICT, "the program " + program.id() + " already runs here; stop it first");
        }
        if (runs.size() == MAX_PROGRAMS) {
            throw new OrreryException(
                    OrreryException.Kind.CONFLICT, "this agent runs its limit of " + MAX_PROGRAMS + " programs");
        }
        Run<R> run = new Run<>(program, listener);
        runs.put(program.id(), run);
        task.wake();
        return run;
    }

    void receive(Peer from, ByteReader in) {
        Link link = neighborhood.link(from);
        Run<?> run = runs.get(in.text());
        int version = in.upTo(Integer.MAX_VALUE);
        long sent = in.varint();
        if (link == null || run == null) {
            return;
        }
        String id = run.program.id();
        Map<String, Long> latest = received.computeIfAbsent(link, unused -> new HashMap<>(2));
        if (version != run.program.version()) {
            context.log.warn(
                    "program version",
                    link.name() + " runs version " + version + " of the program " + id + " and this host version "
                            + run.program.version() + ", so they ignore each other");
        } else if (sent > latest.getOrDefault(id, -1L)) {
            latest.put(id, sent);
            if (run.rounds.receive(link, in.rest())) {
                run.inputChanged();
            }
        }
    }

    private long runDue() {
        return List.copyOf(runs.values()).stream().mapToLong(Run::runIfDue).reduce(Time.NEVER, Math::min);
    }

    private final class Run<R> implements ProgramRun {
        final MeshProgram<R> program;
        final Rounds<R> rounds;
        private final Consumer<R> listener;
        private @Nullable R result;
        private byte[] export = {};

        Run(MeshProgram<R> program, Consumer<R> listener) {
            this.program = program;
            this.listener = listener;
            this.rounds =
                    new Rounds<>(context, task, program.program(), program.encoding(), program.period(), Link::length);
        }

        @Override
        public <T> void set(Sensor<T> sensor, T value) {
            rounds.device.set(sensor, value);
            inputChanged();
        }

        @Override
        public void stop() {
            runs.remove(program.id(), this);
        }

        void inputChanged() {
            if (program.reactive()) {
                rounds.wake();
            }
        }

        long runIfDue() {
            if (context.now() >= rounds.dueAt()) {
                try {
                    runRound();
                } catch (Throwable e) {
                    // The program is a user's code, and nothing that it throws may stop the node.
                    context.log.warn("program", "a round of the program " + program.id() + " failed: " + e);
                }
            }
            return rounds.dueAt();
        }

        private void runRound() {
            boolean tick = rounds.isTick();
            rounds.forgetOlderThan(program.retention().toMillis());
            R latest = rounds.run(context.now() / 1000.0);
            byte[] encoded = rounds.export();
            if (encoded.length > MAX_EXPORT_BYTES) {
                throw new IllegalStateException("it shares " + encoded.length + " bytes, past the limit of 64 KiB");
            }
            if (tick || !Arrays.equals(encoded, export)) {
                export = encoded;
                send();
            }
            if (!Objects.equals(latest, result)) {
                result = latest;
                listener.accept(latest);
            }
        }

        private void send() {
            byte[] message = context.message(MessageType.PROGRAM)
                    .text(program.id())
                    .varint(program.version())
                    .varint(sequence++)
                    .raw(export)
                    .toByteArray();
            for (Link link : neighborhood.links()) {
                // A large export waits for the next round if the last is still on its way.
                if (message.length < Transport.MAX_PACKET_BYTES / 2 || !context.transport.sendingTo(link.address())) {
                    context.transport.send(link.address(), message);
                }
            }
        }
    }
}
