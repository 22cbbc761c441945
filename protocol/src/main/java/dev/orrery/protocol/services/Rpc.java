package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Priority;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Requests to other hosts, and their replies. {@link RpcCall} has the caller's side: retry, deadline and cancellation.
 *
 * <pre>
 * rpc.serve(PING, (caller, in) -> rpc.reply(caller, out -> out.text("pong")));
 * rpc.call(PING, () -> bytes).onReply((host, in) -> ...).deadline(5_000, giveUp).sendUntilEnded(() -> "/a");
 * </pre>
 *
 * A handler may reply later, as when it waits for a disk, and more than once.
 */
public final class Rpc {
    private static final String REPLY_TOPIC = "reply";
    /** A request may start this long after its deadline, since a host knows only an upper bound on its age. */
    private static final long GRACE_MILLIS = 1_000;
    /** However far off its deadline is, an at-most-once request starts within this time or never. */
    static final int MAX_LIFE_MILLIS = (int) Broadcast.TIMEOUT_MILLIS + 5_000;

    private static final int MAX_LONG_REPLIES = 16_384;

    /** What a method needs of the network. */
    public enum Mode {
        /**
         * Each host runs the request at most once, however late a copy comes. A caller's first request to a host waits
         * for one extra round trip; see {@link ReplayGuard}.
         */
        AT_MOST_ONCE,
        /** The handler runs for every copy of the request, so that must be harmless. */
        IDEMPOTENT,
        /**
         * For consensus and leases: idempotent, and goes before other traffic. It costs one datagram each way, and only a retry makes up for a loss.
         */
        DATAGRAM
    }

    /** The caller and the server must use the same. The name must not also be a {@link Messenger} topic. */
    public record Method(String name, Mode mode) {}

    /** Who made a request, and so where its replies go. All copies of one request have an equal caller. */
    public record Caller(String host, long callId, Mode mode) {}

    /** Serves an idempotent method. May throw {@link MalformedException}. */
    public interface Handler {
        void handle(Caller caller, ByteReader request);
    }

    /** Serves an at-most-once method, in two steps. */
    public interface OnceHandler {
        /**
         * Reads a request, without acting on it. May throw {@link MalformedException}.
         *
         * @return what is told, once, whether the request may run; or null to decline it and all its copies
         */
        @Nullable
        Consumer<Verdict> prepare(Caller caller, ByteReader request);
    }

    /** Whether an at-most-once request may run. */
    public enum Verdict {
        ADMITTED,
        /** It has not run, and never will. */
        LATE,
        /** It must not run, and may have run before. */
        UNKNOWN
    }

    private final NodeContext context;
    private final Messenger messenger;
    private final Broadcast broadcast;
    private final Map<Long, RpcCall> calls = new HashMap<>(2);
    /** The replies of several packets that may still be on their way. */
    private final ExpiringMap<Caller, Transmission> longReplies;

    private final ReplayGuard guard;

    public Rpc(NodeContext context, Messenger messenger, Broadcast broadcast) {
        this.context = context;
        this.messenger = messenger;
        this.broadcast = broadcast;
        this.longReplies = new ExpiringMap<>(context.time, Messenger.MAX_LIFE_MILLIS, MAX_LONG_REPLIES);
        this.guard = new ReplayGuard(context, this);
        serve(ReplayGuard.READ_CLOCK, guard::tellTime);
        messenger.handle(REPLY_TOPIC, (host, in) -> {
            RpcCall call = calls.get(in.fixed64());
            if (call != null) {
                call.receive(host, in);
            }
        });
    }

    public void serve(Method method, Handler handler) {
        if (method.mode == Mode.AT_MOST_ONCE) {
            throw new IllegalArgumentException(method.name + " must be served with serveOnce");
        }
        messenger.handle(method.name, (host, in) -> handler.handle(new Caller(host, in.fixed64(), method.mode), in));
    }

    /** Such a method can also be {@linkplain RpcCall#broadcast broadcast}. */
    public void serveOnce(Method method, OnceHandler handler) {
        if (method.mode != Mode.AT_MOST_ONCE) {
            throw new IllegalArgumentException(method.name + " must be served with serve");
        }
        guard.start();
        messenger.handle(method.name, (host, in) -> accept(handler, host, in));
        broadcast.respondToSigned(
                method.name,
                (host, in) -> new ByteWriter().bool(accept(handler, host, in)).toByteArray());
    }

    /**
     * Opens a call, which sends nothing until it is told where to. It stays open until its deadline, its cancellation or
     * the reply that ends it.
     *
     * @param request is asked for each copy that is sent
     */
    public RpcCall call(Method method, Supplier<byte[]> request) {
        RpcCall call = new RpcCall(this, context.scheduler, method, guard.stamp(context.random.nextLong()), request);
        calls.put(call.id(), call);
        return call;
    }

    public void reply(Caller caller, Consumer<ByteWriter> content) {
        reply(caller, Time.NEVER, content);
    }

    /**
     * A caller repeats its request while a long reply crosses a narrow link. So a long reply is dropped if an earlier one to the same call is still on its way.
     *
     * @param deadline the time by which the caller will have stopped waiting
     */
    public void reply(Caller caller, long deadline, Consumer<ByteWriter> content) {
        ByteWriter out = new ByteWriter().fixed64(caller.callId);
        content.accept(out);
        boolean isLong = out.size() > Messenger.SHORT_BYTES;
        Transmission earlier = isLong ? longReplies.get(caller) : null;
        if (earlier != null && earlier.isOnItsWay()) {
            return;
        }
        Transmission sent = caller.mode == Mode.DATAGRAM
                ? messenger.send(caller.host, REPLY_TOPIC, out.toByteArray())
                : messenger.deliver(caller.host, REPLY_TOPIC, out.toByteArray(), Priority.BULK, deadline);
        if (isLong) {
            longReplies.put(caller, sent);
        }
    }

    Transmission send(String host, Method method, byte[] message, long deadline) {
        return method.mode == Mode.DATAGRAM
                ? messenger.request(host, method.name, message, deadline)
                : messenger.deliver(host, method.name, message, Priority.BULK, deadline);
    }

    void broadcast(Audience audience, Method method, byte[] message, long timeoutMillis, Consumer<Responses> done) {
        broadcast.ask(audience, method.name, message, Priority.BULK, timeoutMillis, done);
    }

    ServiceTiming timing(Collection<String> hosts) {
        return messenger.timing(hosts);
    }

    void close(RpcCall call) {
        calls.remove(call.id());
    }

    /** Returns whether this host has accepted the request. Every copy gets the same answer. */
    private boolean accept(OnceHandler handler, String host, ByteReader in) {
        CallStamp stamp = CallStamp.read(in);
        long lifeMillis = Math.min(in.upTo(MAX_LIFE_MILLIS) + GRACE_MILLIS, MAX_LIFE_MILLIS);
        Caller caller = new Caller(host, stamp.id(), Mode.AT_MOST_ONCE);
        return guard.offer(caller, stamp, lifeMillis, in.remaining(), () -> handler.prepare(caller, in));
    }
}
