package dev.orrery.coordination.calls;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Posts;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Admits each call at most once, however late a copy of it comes, with bounded memory and no disk.
 *
 * <p>A call is stamped by its caller's own clock. This host asks a new caller for the time on that clock, and from the
 * {@link ClockReading} knows the most that any of its calls' ages can be. So only a first call waits for a round trip.
 * Clocks need not agree; they need only run at about the same rate. A call is admitted if all of these hold:
 *
 * <ul>
 *   <li>It is not among the calls that are remembered.
 *   <li>It is later than its caller's floor, which rises past each call that is forgotten.
 *   <li>It was made after this run began, so no earlier run can have admitted it. A caller that is forgotten whole, floor
 *       and all, is treated as if this run had begun when it was last admitted.
 *   <li>It is young enough that its caller may still be waiting.
 * </ul>
 */
final class ReplayGuard {
    static final int MAX_REMEMBERED = 65_536;
    static final long REMEMBER_MILLIS = 30_000;

    private static final String TOPIC = "clock";
    private static final long ASK_AGAIN_MILLIS = 1_000;
    private static final int MAX_CALLERS = 4_096;
    private static final long MAX_WAITING_BYTES = 16 << 20;
    private static final int WAITING_OVERHEAD_BYTES = 1_024;

    enum Verdict {
        ADMITTED,
        /** It has not been admitted, and never will be. */
        LATE,
        /** It may have been admitted before. */
        UNKNOWN
    }

    private record CallId(String caller, long id) {}

    /** @param caller null unless it was admitted */
    private record Remembered(
            long atMillis, long madeAtMillis, @Nullable Caller caller) {}

    private record Request(CallStamp stamp, long lifeMillis, long bytes, long cameAtMillis, Consumer<Verdict> done) {}

    /** One run of a host that calls this one. */
    private final class Caller {
        /** On this host's clock. Of what was admitted before then, nothing is known. */
        final long knownSinceMillis;

        ClockReading reading;
        /** On the caller's clock. */
        long floorMillis = Time.LONG_AGO;

        long admittedAtMillis;

        Caller(ClockReading reading, long knownSinceMillis) {
            this.reading = reading;
            this.knownSinceMillis = knownSinceMillis;
            this.admittedAtMillis = knownSinceMillis;
        }

        boolean isNew(CallStamp stamp, long now) {
            long age = reading.maxAgeMillis(stamp, now);
            return stamp.run() == reading.run()
                    && stamp.madeAtMillis() > floorMillis
                    && age >= 0
                    && now - age > knownSinceMillis;
        }

        boolean admits(Request request, long now) {
            return reading.suspendedMillis() == suspensions.totalMillis()
                    && isNew(request.stamp, now)
                    && reading.maxAgeMillis(request.stamp, now) <= request.lifeMillis;
        }
    }

    private final Platform platform;
    private final Posts posts;
    private final Suspensions suspensions;
    /** The least recently used first. */
    private final Map<String, Caller> callers = new LinkedHashMap<>(2, 0.75f, true);

    private final Map<CallId, Remembered> remembered = new LinkedHashMap<>(2);
    /** By caller and id, the calls that wait for a reading. */
    private final Map<String, Map<Long, Request>> waiting = new HashMap<>(2);

    private long waitingBytes;
    private long knownSinceMillis = Time.NEVER;

    ReplayGuard(Platform platform, LongSupplier wallMillis) {
        this.suspensions = new Suspensions(platform, wallMillis);
        this.platform = platform;
        this.posts = platform.posts();
        platform.soon(() -> knownSinceMillis = platform.now());
        posts.handle(
                TOPIC,
                (asker, in) -> posts.reply(
                        asker, in.fixed64(), out -> out.fixed64(platform.run()).signed(ownTime())));
    }

    /** For a call that this host makes now. */
    CallStamp stamp(long id) {
        return new CallStamp(id, platform.run(), ownTime());
    }

    /** Whether a copy of the call has lately been given to {@link #admit}. */
    boolean hasSeen(String caller, CallStamp stamp) {
        return remembered.containsKey(new CallId(caller, stamp.id()))
                || waiting.getOrDefault(caller, Map.of()).containsKey(stamp.id());
    }

    /**
     * Calls back once, perhaps before it returns.
     *
     * @param lifeMillis for how long after it was made the call may start
     * @param bytes what it takes to hold the call meanwhile
     */
    void admit(String name, CallStamp stamp, long lifeMillis, int bytes, Consumer<Verdict> done) {
        Request request = new Request(stamp, lifeMillis, (long) bytes + WAITING_OVERHEAD_BYTES, platform.now(), done);
        Caller caller = callers.get(name);
        if (hasSeen(name, stamp)) {
            done.accept(Verdict.UNKNOWN);
        } else if ((caller != null && caller.admits(request, platform.now()))
                || waitingBytes + request.bytes > MAX_WAITING_BYTES) {
            decide(name, request);
        } else {
            Map<Long, Request> queue = waiting.computeIfAbsent(name, unused -> new LinkedHashMap<>(2));
            queue.put(stamp.id(), request);
            waitingBytes += request.bytes;
            if (queue.size() == 1) {
                askTime(name, queue);
            }
        }
    }

    private long ownTime() {
        return platform.now() + suspensions.totalMillis();
    }

    private void askTime(String name, Map<Long, Request> queue) {
        long askedAt = platform.now();
        long suspended = suspensions.totalMillis();
        long box = posts.open((sender, in) -> {
            if (sender.equals(name)) {
                read(name, new ClockReading(in.fixed64(), askedAt, suspended, CallStamp.readTime(in)));
            }
        });
        posts.deliver(name, TOPIC, new ByteWriter().fixed64(box).toByteArray());
        platform.after(Overlay.ASK_MILLIS, () -> posts.close(box));
        platform.after(ASK_AGAIN_MILLIS, () -> {
            for (Request request : List.copyOf(queue.values())) {
                if (platform.now() - request.cameAtMillis > request.lifeMillis) {
                    release(name, queue, request);
                }
            }
            if (!queue.isEmpty()) {
                askTime(name, queue);
            }
        });
    }

    private void read(String name, ClockReading reading) {
        Caller caller = callers.get(name);
        if (caller != null && reading.askedAtMillis() < caller.reading.askedAtMillis()) {
            return;
        }
        if (caller == null || caller.reading.run() != reading.run()) {
            long since = Math.max(knownSinceMillis, caller == null ? Time.LONG_AGO : caller.admittedAtMillis);
            // No earlier run can have taken this run's own calls.
            boolean own = caller == null && reading.run() == platform.run() && name.equals(platform.name());
            caller = new Caller(reading, own ? Time.LONG_AGO : since);
            callers.put(name, caller);
            forgetACallerIfFull();
        }
        caller.reading = reading;
        Map<Long, Request> queue = waiting.getOrDefault(name, Map.of());
        for (Request request : List.copyOf(queue.values())) {
            // A slow answer overstates a call's age, so one that may be young waits for a quicker answer.
            boolean hopeless = request.stamp.run() == reading.run()
                    ? reading.minAgeMillis(request.stamp) > request.lifeMillis
                    : request.cameAtMillis <= reading.askedAtMillis();
            if (hopeless || caller.admits(request, platform.now())) {
                release(name, queue, request);
            }
        }
    }

    private void release(String name, Map<Long, Request> queue, Request request) {
        queue.remove(request.stamp.id());
        waitingBytes -= request.bytes;
        if (queue.isEmpty()) {
            waiting.remove(name);
        }
        decide(name, request);
    }

    private void decide(String name, Request request) {
        long now = platform.now();
        Caller caller = callers.get(name);
        Verdict verdict = Verdict.UNKNOWN;
        if (caller != null && caller.admits(request, now)) {
            verdict = Verdict.ADMITTED;
            caller.admittedAtMillis = now;
        } else if (caller != null && caller.isNew(request.stamp, now)) {
            verdict = Verdict.LATE;
        }
        remembered.put(
                new CallId(name, request.stamp.id()),
                new Remembered(now, request.stamp.madeAtMillis(), verdict == Verdict.ADMITTED ? caller : null));
        forgetOldCalls(now);
        request.done.accept(verdict);
    }

    private void forgetOldCalls(long now) {
        for (Iterator<Remembered> oldest = remembered.values().iterator(); oldest.hasNext(); ) {
            Remembered call = oldest.next();
            if (now - call.atMillis < REMEMBER_MILLIS && remembered.size() <= MAX_REMEMBERED) {
                return;
            }
            oldest.remove();
            if (call.caller != null) {
                call.caller.floorMillis = Math.max(call.caller.floorMillis, call.madeAtMillis);
            }
        }
    }

    private void forgetACallerIfFull() {
        if (callers.size() > MAX_CALLERS) {
            String oldest = callers.keySet().stream()
                    .filter(name -> !name.equals(platform.name()))
                    .findFirst()
                    .orElseThrow();
            knownSinceMillis = Math.max(knownSinceMillis, requireNonNull(callers.remove(oldest)).admittedAtMillis);
        }
    }
}
