package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** One open request of an {@link Rpc}. It takes replies only from hosts that it was sent to. */
public final class RpcCall {
    private final Rpc rpc;
    private final Scheduler scheduler;
    private final Rpc.Method method;
    private final CallStamp stamp;
    private final Supplier<byte[]> request;
    /** The hosts that it was sent to by name, each with its latest copy. */
    private final Map<String, Transmission> asked = new HashMap<>(2);

    private Messenger.Recipient listener = (host, reply) -> {};
    private Timer retry = Timer.NONE;
    private Timer deadline = Timer.NONE;
    private long timeoutMillis = Rpc.MAX_LIFE_MILLIS;
    private long endsAt = Time.NEVER;
    private boolean attempting;
    private boolean wasBroadcast;
    /** Null unless a broadcast is on its way. It holds what a deadline that passes meanwhile is to do afterwards. */
    private @Nullable Runnable afterBroadcast;

    private long silentSince;
    private boolean ended;

    RpcCall(Rpc rpc, Scheduler scheduler, Rpc.Method method, CallStamp stamp, Supplier<byte[]> request) {
        this.rpc = rpc;
        this.scheduler = scheduler;
        this.method = method;
        this.stamp = stamp;
        this.request = request;
    }

    /** The first reply that the listener can read ends the call. */
    public RpcCall onReply(Messenger.Recipient first) {
        return onEachReply((host, reply) -> {
            first.receive(host, reply);
            cancel();
        });
    }

    /** Replies do not end the call: the listener cancels it when it has heard enough. */
    public RpcCall onEachReply(Messenger.Recipient each) {
        listener = each;
        return this;
    }

    /** Ends the call after that long, and then runs the action. Set it before sending. */
    public RpcCall deadline(long millis, Runnable timedOut) {
        timeoutMillis = Math.min(millis, Rpc.MAX_LIFE_MILLIS);
        endsAt = scheduler.now() + millis;
        deadline = scheduler.after(millis, () -> expire(timedOut));
        return this;
    }

    /**
     * Sends one copy now, in place of any earlier one to that host. But an {@linkplain #attempt attempt} only repeats the request, so it
     * sends nothing while the earlier copy is still on its way.
     */
    public RpcCall sendTo(String host) {
        Transmission earlier = asked.get(host);
        if (!ended && !(attempting && earlier != null && earlier.isOnItsWay())) {
            if (earlier != null) {
                earlier.cancel();
            }
            asked.put(host, rpc.send(host, method, encode(), endsAt));
        }
        return this;
    }

    /** Sends a copy now, and more until the call ends. The host is chosen anew each time. */
    public RpcCall sendUntilEnded(Supplier<String> host) {
        return attempt(
                method.mode() == Rpc.Mode.DATAGRAM ? ServiceTiming::pollMillis : ServiceTiming::repeatMillis,
                () -> sendTo(host.get()));
    }

    /**
     * Runs the attempt now, and again until the call ends. An attempt sends to whom it likes, or cancels. The pauses
     * {@linkplain ServiceTiming#backOffMillis back off} while no reply comes.
     *
     * @param firstPause is given the round trip to the farthest host that has been asked
     */
    public RpcCall attempt(ToLongFunction<ServiceTiming> firstPause, Runnable attempt) {
        return repeat(
                () -> ServiceTiming.backOffMillis(
                        firstPause.applyAsLong(rpc.timing(asked.keySet())),
                        scheduler.time().since(silentSince)),
                attempt);
    }

    /** The same at a steady pace, for a request that also shows that its caller is still there. */
    public RpcCall keepAlive(Runnable attempt) {
        return repeat(() -> ServiceTiming.KEEP_ALIVE_MILLIS, attempt);
    }

    /**
     * Sends an at-most-once request to many hosts. Their replies come straight here, each when it is ready. The broadcast
     * ends by the deadline, and {@code reached} always hears of it first, so that the caller learns who may have the request.
     *
     * @param reached hears which hosts were reached; {@link #accepted} reads what each of them said
     */
    public RpcCall broadcast(Audience audience, Consumer<Responses> reached) {
        wasBroadcast = true;
        afterBroadcast = () -> {};
        rpc.broadcast(audience, method, encode(), timeoutMillis, responses -> {
            Runnable overdue = Objects.requireNonNull(afterBroadcast);
            afterBroadcast = null;
            reached.accept(responses);
            overdue.run();
        });
        return this;
    }

    /** Whether a host that a {@link #broadcast} reached accepted the request, and so will reply. */
    public static boolean accepted(byte[] response) {
        return response.length > 0 && response[0] != 0;
    }

    /** The hosts that it has been sent to by name. */
    public Set<String> hostsAsked() {
        return Collections.unmodifiableSet(asked.keySet());
    }

    /** Stops sending, and ignores further replies. A copy that has been sent may still run. */
    public void cancel() {
        ended = true;
        retry.cancel();
        deadline.cancel();
        asked.values().forEach(Transmission::cancel);
        rpc.close(this);
    }

    long id() {
        return stamp.id();
    }

    void receive(String host, ByteReader reply) {
        if (wasBroadcast || asked.containsKey(host)) {
            silentSince = scheduler.now();
            listener.receive(host, reply);
        }
    }

    private RpcCall repeat(LongSupplier pauseMillis, Runnable attempt) {
        silentSince = scheduler.now();
        runAttempt(pauseMillis, attempt);
        return this;
    }

    private void runAttempt(LongSupplier pauseMillis, Runnable attempt) {
        attempting = true;
        attempt.run();
        attempting = false;
        if (!ended) {
            retry = scheduler.after(pauseMillis.getAsLong(), () -> runAttempt(pauseMillis, attempt));
        }
    }

    private void expire(Runnable timedOut) {
        if (afterBroadcast != null) {
            afterBroadcast = () -> expire(timedOut);
        } else if (!ended) {
            cancel();
            timedOut.run();
        }
    }

    private byte[] encode() {
        ByteWriter out = method.mode() == Rpc.Mode.AT_MOST_ONCE
                ? stamp.write(new ByteWriter()).varint(timeoutMillis)
                : new ByteWriter().fixed64(id());
        return out.raw(request.get()).toByteArray();
    }
}
