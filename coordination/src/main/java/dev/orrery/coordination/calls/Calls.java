package dev.orrery.coordination.calls;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Call;
import dev.orrery.api.CallReply;
import dev.orrery.api.CallResult;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.HostMemory;
import dev.orrery.base.Inputs;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Scheduler;
import dev.orrery.coordination.codes.ApiCodes;
import dev.orrery.protocol.host.NodeLog;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Registration;
import dev.orrery.protocol.services.Responses;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.RpcCall;
import dev.orrery.protocol.services.Services;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs users' handlers on other hosts, each at most once. A call is broadcast, and the broadcast comes back with the
 * hosts that accepted it. Each of those replies directly when its handler ends. So a call ends as soon as the last
 * reply is in, and the caller knows by name who did not reply.
 */
public final class Calls {
    private static final long MAX_TIMEOUT_MILLIS = 3_600_000;

    private static final Rpc.Method CALL = new Rpc.Method("call", Rpc.Mode.AT_MOST_ONCE);
    private static final int MAX_RUNNING = 64;
    private static final int MAX_OPEN = 1024;
    /** The data, in the call and in its encodings. */
    private static final long REQUEST_COPIES = 3;

    private static final byte[] NOTHING = {};

    /** Starts a call's work and returns at once. It must later give exactly one reply, on the node's thread. */
    public interface Handler {
        void start(Call call, BiConsumer<CallReply.Status, byte[]> reply);
    }

    private final Scheduler scheduler;
    private final Rpc rpc;
    private final NodeLog log;
    private final HostMemory memory;
    private final Map<String, Handler> handlers = new HashMap<>(2);
    private int running;
    private int open;

    public Calls(Services services) {
        this.scheduler = services.scheduler();
        this.rpc = services.rpc();
        this.log = services.log();
        this.memory = services.context().config.hostMemory();
        rpc.serveOnce(CALL, this::prepare);
    }

    public Registration handle(String name, Handler handler) {
        String key = Inputs.name(name, "a handler");
        if (handlers.putIfAbsent(key, handler) != null) {
            throw new OrreryException(CONFLICT, "this host already has a handler named " + key);
        }
        return () -> handlers.remove(key, handler);
    }

    /** Runs a handler, at most once, on each host of an audience. Cancelling the result ends the wait, but no handler. */
    public CompletableFuture<CallResult> call(String name, byte[] data, Audience audience, long timeoutMillis) {
        byte[] request = new ByteWriter()
                .text(Inputs.name(name, "a handler"))
                .bytes(Inputs.data(data))
                .varint(Inputs.within(timeoutMillis, 1, MAX_TIMEOUT_MILLIS, "the timeout in milliseconds"))
                .toByteArray();
        if (open >= MAX_OPEN) {
            throw new OrreryException(UNAVAILABLE, "this host has its limit of " + MAX_OPEN + " calls open");
        }
        Reservation held = memory.open();
        memory.grow("this call", held, REQUEST_COPIES * request.length);
        open++;
        CompletableFuture<CallResult> done = new CompletableFuture<>();
        scheduler.soon(() -> new OpenCall(rpc.call(CALL, () -> request), held, done).send(audience, timeoutMillis));
        return done;
    }

    private @Nullable Consumer<Rpc.Verdict> prepare(Rpc.Caller caller, ByteReader in) {
        Call call =
                new Call(in.text(), caller.host(), in.bytes(), Duration.ofMillis(in.upTo((int) MAX_TIMEOUT_MILLIS)));
        long deadline = scheduler.now() + call.timeout().toMillis();
        BiConsumer<CallReply.Status, byte[]> reply = (status, data) -> reply(caller, deadline, status, data);
        return handlers.containsKey(call.name()) ? verdict -> start(call, verdict, reply) : null;
    }

    private void start(Call call, Rpc.Verdict verdict, BiConsumer<CallReply.Status, byte[]> reply) {
        Handler handler = handlers.get(call.name());
        String notRun = "did not run a call of " + call.name() + " from " + call.caller();
        if (verdict == Rpc.Verdict.UNKNOWN) {
            // It gets no reply, which could overtake that of a handler that an earlier copy started.
            log.warn("repeated call", notRun + ": it may have run already, or its caller has gone");
        } else if (verdict == Rpc.Verdict.LATE) {
            log.warn("late call", notRun + ": it came too late");
            reply.accept(CallReply.Status.FAILED, bytes("the call came too late, and was not run"));
        } else if (handler == null) {
            reply.accept(CallReply.Status.NO_HANDLER, NOTHING);
        } else if (running >= MAX_RUNNING) {
            reply.accept(CallReply.Status.FAILED, bytes("the host is busy with " + MAX_RUNNING + " calls"));
        } else {
            run(handler, call, reply);
        }
    }

    private void run(Handler handler, Call call, BiConsumer<CallReply.Status, byte[]> reply) {
        Reservation held = memory.open();
        try {
            memory.grow("this call", held, REQUEST_COPIES * call.data().length);
        } catch (OrreryException noRoom) {
            reply.accept(CallReply.Status.FAILED, bytes(String.valueOf(noRoom.getMessage())));
            return;
        }
        // Room for the reply is taken without asking, so that a full host still runs a small call. Few run at once.
        held.resize(held.bytes() + Inputs.MAX_DATA_BYTES);
        running++;
        handler.start(call, (status, data) -> {
            running--;
            held.close();
            reply.accept(status, data);
        });
    }

    private void reply(Rpc.Caller caller, long deadline, CallReply.Status status, byte[] data) {
        if (data.length > Inputs.MAX_DATA_BYTES) {
            String reason = "the reply is past the limit of " + (Inputs.MAX_DATA_BYTES >> 10) + " KiB";
            reply(caller, deadline, CallReply.Status.FAILED, bytes(reason));
        } else {
            rpc.reply(caller, deadline, out -> ApiCodes.CALL.write(status, out).bytes(data));
        }
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    /** A call that this host has made, and the replies so far. */
    private final class OpenCall {
        private final RpcCall call;
        private final CompletableFuture<CallResult> done;
        private final Map<String, CallReply> replies = new TreeMap<>();
        private final Set<String> awaited = new HashSet<>();
        private @Nullable Responses reached;
        private final Reservation held;

        OpenCall(RpcCall call, Reservation held, CompletableFuture<CallResult> done) {
            this.held = held;
            this.call = call;
            this.done = done;
        }

        @SuppressWarnings("FutureReturnValueIgnored")
        void send(Audience audience, long timeoutMillis) {
            done.whenComplete((result, error) -> {
                call.cancel();
                held.close();
                open--;
            });
            if (!done.isDone()) {
                call.onEachReply(this::replied)
                        .deadline(timeoutMillis, this::finish)
                        .broadcast(audience, this::sent);
            }
        }

        private void sent(Responses responses) {
            reached = responses;
            responses.replies().forEach((host, response) -> {
                if (!RpcCall.accepted(response)) {
                    replies.putIfAbsent(host, new CallReply(host, CallReply.Status.NO_HANDLER, NOTHING));
                } else if (!replies.containsKey(host)) {
                    awaited.add(host);
                }
            });
            finishIfAllReplied();
        }

        private void replied(String host, ByteReader in) {
            CallReply reply = new CallReply(host, ApiCodes.CALL.read(in), in.bytes());
            if (!replies.containsKey(host)) {
                try {
                    memory.grow("the replies to this call", held, reply.data().length);
                } catch (OrreryException noRoom) {
                    reply = new CallReply(host, CallReply.Status.FAILED, bytes(String.valueOf(noRoom.getMessage())));
                }
                replies.put(host, reply);
                awaited.remove(host);
                finishIfAllReplied();
            }
        }

        private void finishIfAllReplied() {
            if (reached != null && awaited.isEmpty()) {
                finish();
            }
        }

        private void finish() {
            Responses sent = Objects.requireNonNull(reached);
            awaited.forEach(host -> replies.put(host, new CallReply(host, CallReply.Status.NO_REPLY, NOTHING)));
            OrreryException error = sent.error();
            if (error != null) {
                done.completeExceptionally(error);
            } else {
                done.complete(new CallResult(List.copyOf(replies.values()), sent.coverage()));
            }
        }
    }
}
