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
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Inputs;
import dev.orrery.base.Timer;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Posts;
import dev.orrery.protocol.services.Registration;
import dev.orrery.protocol.services.Responses;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A call goes down the tree, and who took it comes back up; each reply then goes straight to the caller when its handler
 * ends. So a call ends as soon as the last reply is in, and the caller knows by name who did not reply.
 * A {@link ReplayGuard} stands before the handlers.
 */
public final class Calls {
    private static final long MAX_TIMEOUT_MILLIS = 3_600_000;

    /** A call may start this long after its timeout, since a host knows only the most that its age can be. */
    private static final long GRACE_MILLIS = 1_000;
    /** However long its timeout, a call ends once the hosts that it reached have replied. */
    private static final long MAX_LIFE_MILLIS = Overlay.ASK_MILLIS + 5_000;

    private static final String TOPIC = "call";
    private static final int MAX_RUNNING = 64;
    private static final int MAX_OPEN = 1024;
    private static final int MAX_REPLY_BYTES = 32 << 20;
    private static final byte[] NOTHING = {};
    private static final List<CallReply.Status> STATUSES = List.of(CallReply.Status.values());

    /** Starts a call's work and returns at once. It must later give exactly one reply, on the node's thread. */
    public interface Handler {
        void start(Call call, BiConsumer<CallReply.Status, byte[]> reply);
    }

    private final Platform platform;
    private final Posts posts;
    private final Map<String, Handler> handlers = new HashMap<>(2);

    private final ReplayGuard guard;
    /** Calls whose callers were told that there is no handler, so that one added since must not run them. */
    private final ExpiringMap<CallStamp, Boolean> declined;

    private int running;
    private int open;

    /** For a machine that is never suspended. */
    public Calls(Platform platform) {
        this(platform, platform::now);
    }

    /** @param wallMillis shows that the machine was suspended. It need not agree with any other host's */
    public Calls(Platform platform, LongSupplier wallMillis) {
        this.platform = platform;
        this.posts = platform.posts();
        this.guard = new ReplayGuard(platform, wallMillis);
        this.declined = new ExpiringMap<>(platform.time(), ReplayGuard.REMEMBER_MILLIS, ReplayGuard.MAX_REMEMBERED);
        platform.respondToProven(TOPIC, this::take);
    }

    public Registration handle(String name, Handler handler) {
        String key = Inputs.name(name, "a handler");
        if (handlers.putIfAbsent(key, handler) != null) {
            throw new OrreryException(CONFLICT, "this host already has a handler named " + key);
        }
        return () -> handlers.remove(key, handler);
    }

    /** Runs a handler, at most once, on each host of an audience. */
    public CompletableFuture<CallResult> call(String name, byte[] data, Audience audience, long timeoutMillis) {
        byte[] request = new ByteWriter()
                .text(Inputs.name(name, "a handler"))
                .bytes(Inputs.data(data))
                .varint(Inputs.within(timeoutMillis, 1, MAX_TIMEOUT_MILLIS, "the timeout in milliseconds"))
                .toByteArray();
        if (open >= MAX_OPEN) {
            throw new OrreryException(UNAVAILABLE, "this host has its limit of " + MAX_OPEN + " calls open");
        }
        open++;
        Gathering gathering = new Gathering();
        platform.soon(() -> {
            CallStamp stamp = guard.stamp(gathering.box);
            platform.ask(
                    audience, TOPIC, stamp.write(new ByteWriter()).raw(request).toByteArray(), gathering::sent);
            gathering.expireAfter(timeoutMillis);
        });
        return gathering.done;
    }

    /** Says whether this host has taken the call, and says the same to each copy of it. */
    private byte[] take(String caller, ByteReader in) {
        CallStamp stamp = CallStamp.read(in);
        Call call = new Call(in.text(), caller, in.bytes(), Duration.ofMillis(in.upTo((int) MAX_TIMEOUT_MILLIS)));
        boolean taken = guard.hasSeen(caller, stamp);
        if (!taken && handlers.containsKey(call.name()) && declined.get(stamp) == null) {
            taken = true;
            long lifeMillis = Math.min(call.timeout().toMillis() + GRACE_MILLIS, MAX_LIFE_MILLIS);
            guard.admit(caller, stamp, lifeMillis, call.data().length, verdict -> start(call, stamp.id(), verdict));
        } else if (!taken) {
            declined.put(stamp, true);
        }
        return new ByteWriter().bool(taken).toByteArray();
    }

    private void start(Call call, long box, ReplayGuard.Verdict verdict) {
        String caller = call.caller();
        Handler handler = handlers.get(call.name());
        if (verdict == ReplayGuard.Verdict.UNKNOWN) {
            // A reply could overtake that of a handler which an earlier copy started.
            platform.warn(
                    "repeated call",
                    "did not run a call of " + call.name() + " from " + caller
                            + ": it may have run already, or its caller has gone");
        } else if (verdict == ReplayGuard.Verdict.LATE) {
            platform.warn(
                    "late call", "did not run a call of " + call.name() + " from " + caller + ": it came too late");
            reply(caller, box, CallReply.Status.FAILED, bytes("the call came too late, and was not run"));
        } else if (handler == null) {
            reply(caller, box, CallReply.Status.NO_HANDLER, NOTHING);
        } else if (running >= MAX_RUNNING) {
            reply(caller, box, CallReply.Status.FAILED, bytes("the host is busy with " + MAX_RUNNING + " calls"));
        } else {
            running++;
            handler.start(call, (status, data) -> {
                running--;
                reply(caller, box, status, data);
            });
        }
    }

    private void reply(String caller, long box, CallReply.Status status, byte[] data) {
        if (data.length > Inputs.MAX_DATA_BYTES) {
            String reason = "the reply is past the limit of " + (Inputs.MAX_DATA_BYTES >> 10) + " KiB";
            reply(caller, box, CallReply.Status.FAILED, bytes(reason));
        } else {
            posts.reply(caller, box, out -> out.varint(status.ordinal()).bytes(data));
        }
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    private final class Gathering {
        final CompletableFuture<CallResult> done = new CompletableFuture<>();
        final long box = posts.open(this::replied);
        private final Map<String, CallReply> replies = new TreeMap<>();
        private final Set<String> awaited = new HashSet<>();
        private @Nullable Responses responses;
        private Timer timer = Timer.NONE;
        private long replyBytes;
        private boolean expired;
        private boolean closed;

        void sent(Responses arrived) {
            responses = arrived;
            arrived.replies().forEach((host, took) -> {
                if (took.length == 0 || took[0] == 0) {
                    replies.putIfAbsent(host, new CallReply(host, CallReply.Status.NO_HANDLER, NOTHING));
                } else if (!replies.containsKey(host)) {
                    awaited.add(host);
                }
            });
            settle();
        }

        void expireAfter(long millis) {
            timer = platform.after(millis, () -> {
                expired = true;
                settle();
            });
        }

        private void replied(String host, ByteReader in) {
            CallReply reply = new CallReply(host, in.oneOf(STATUSES), in.bytes());
            if (!replies.containsKey(host)) {
                replyBytes += reply.data().length;
                if (replyBytes > MAX_REPLY_BYTES) {
                    String reason = "the replies together are past the limit of " + (MAX_REPLY_BYTES >> 20) + " MiB";
                    reply = new CallReply(host, CallReply.Status.FAILED, bytes(reason));
                }
                replies.put(host, reply);
                awaited.remove(host);
                settle();
            }
        }

        private void settle() {
            Responses sent = responses;
            if (closed || sent == null || !(expired || awaited.isEmpty())) {
                return;
            }
            closed = true;
            open--;
            timer.cancel();
            posts.close(box);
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
