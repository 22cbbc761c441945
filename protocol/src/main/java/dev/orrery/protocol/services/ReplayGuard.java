package dev.orrery.protocol.services;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.protocol.host.NodeContext;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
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
    static final Rpc.Method READ_CLOCK = new Rpc.Method("clock", Rpc.Mode.IDEMPOTENT);

    private static final int MAX_REMEMBERED = 65_536;
    private static final long REMEMBER_MILLIS = 2L * Rpc.MAX_LIFE_MILLIS;
    /** The longest that a node waits between turns, and so the most of a leap that does not show as a stall. */
    private static final long MAX_SLEEP_MILLIS = 1_000;

    private static final int MAX_CALLERS = 4_096;

    private static final int WAITING_OVERHEAD_BYTES = 1_024;

    /** @param admittedFrom null unless it was admitted */
    private record Remembered(
            long atMillis,
            long madeAtMillis,
            boolean accepted,
            @Nullable CallerRun admittedFrom) {}

    private record Request(
            Rpc.Caller caller,
            CallStamp stamp,
            long lifeMillis,
            long bytes,
            long cameAtMillis,
            Consumer<Rpc.Verdict> done) {}

    /** The calls of one host that wait for a reading of its clock, each with the timer that ends its wait. */
    private record Waiting(RpcCall question, Map<Request, Timer> requests) {}

    /** One run of a host that calls this one. */
    private final class CallerRun {
        /** On this host's clock. Of what was admitted before then, nothing is known. */
        long knownSinceMillis;

        ClockReading reading;
        /** On the caller's clock. */
        long floorMillis = Time.LONG_AGO;

        long admittedAtMillis;

        CallerRun(ClockReading reading, long knownSinceMillis) {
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
            return reading.suspendedMillis() == context.environment.suspendedMillis()
                    && isNew(request.stamp, now)
                    && reading.maxAgeMillis(request.stamp, now) <= request.lifeMillis;
        }
    }

    private final NodeContext context;
    private final Rpc rpc;
    /** The least recently used first. */
    private final Map<String, CallerRun> callers = new LinkedHashMap<>(2, 0.75f, true);

    private final Map<Rpc.Caller, Remembered> remembered = new LinkedHashMap<>(2);
    private final Map<String, Waiting> waiting = new HashMap<>(2);
    private final Set<Rpc.Caller> undecided = new HashSet<>(2);
    private final Reservation waitingBytes;
    private long stalledAtMillis = Time.LONG_AGO;
    private long knownSinceMillis = Time.NEVER;

    ReplayGuard(NodeContext context, Rpc rpc) {
        this.context = context;
        this.rpc = rpc;
        this.waitingBytes = context.config.memory().open();
    }

    /** Admits only calls that are made from the next turn on, which is when the node first knows the time. */
    void start() {
        if (knownSinceMillis == Time.NEVER) {
            context.scheduler.soon(() -> knownSinceMillis = context.now());
            context.scheduler.onStall(this::discountStall);
        }
    }

    /** A stall may be a leap of this host's clock, which must not make this run seem older than a call that an earlier run took. */
    private void discountStall(long lateMillis) {
        if (lateMillis < MAX_SLEEP_MILLIS || knownSinceMillis == Time.NEVER) {
            return;
        }
        long millis =
                Math.min(lateMillis + MAX_SLEEP_MILLIS, context.now() - Math.max(knownSinceMillis, stalledAtMillis));
        stalledAtMillis = context.now();
        knownSinceMillis += millis;
        for (CallerRun run : callers.values()) {
            run.knownSinceMillis += millis;
            run.admittedAtMillis += millis;
        }
    }

    /** For a call that this host makes now. */
    CallStamp stamp(long id) {
        return new CallStamp(id, context.instance, ownTime());
    }

    /** Answers another host's {@link #READ_CLOCK}. The question is sent back, to show which copy of it was answered. */
    void tellTime(Rpc.Caller asker, ByteReader question) {
        rpc.reply(asker, out -> out.fixed64(context.instance).signed(ownTime()).raw(question.rest()));
    }

    /**
     * Takes one copy of a call, and returns whether the call is accepted. Only the first copy is prepared.
     *
     * @param lifeMillis for how long after it was made the call may start
     * @param bytes what it takes to hold the call meanwhile
     * @param prepare gives what hears the verdict, perhaps before this returns; or null to decline
     */
    boolean offer(
            Rpc.Caller caller,
            CallStamp stamp,
            long lifeMillis,
            long bytes,
            Supplier<@Nullable Consumer<Rpc.Verdict>> prepare) {
        Remembered earlier = remembered.get(caller);
        if (earlier != null || undecided.contains(caller)) {
            return earlier == null || earlier.accepted;
        }
        Consumer<Rpc.Verdict> done = prepare.get();
        if (done == null) {
            remember(caller, new Remembered(context.now(), stamp.madeAtMillis(), false, null));
            return false;
        }
        Request request = new Request(caller, stamp, lifeMillis, bytes + WAITING_OVERHEAD_BYTES, context.now(), done);
        CallerRun run = callers.get(caller.host());
        if ((run != null && run.admits(request, context.now())) || !waitingBytes.tryGrow(request.bytes)) {
            decide(request);
        } else {
            Waiting queue =
                    waiting.computeIfAbsent(caller.host(), host -> new Waiting(askTime(host), new LinkedHashMap<>(2)));
            queue.requests.put(request, context.scheduler.after(lifeMillis + 1, () -> release(queue, request)));
            undecided.add(caller);
        }
        return true;
    }

    private long ownTime() {
        return context.now() + context.environment.suspendedMillis();
    }

    private RpcCall askTime(String host) {
        return rpc.call(
                        READ_CLOCK,
                        () -> new ByteWriter()
                                .signed(context.now())
                                .signed(context.environment.suspendedMillis())
                                .toByteArray())
                .onEachReply((sender, in) -> read(host, ClockReading.read(in)))
                .sendUntilEnded(() -> host);
    }

    private void read(String host, ClockReading reading) {
        CallerRun run = callers.get(host);
        if (reading.askedAtMillis() > context.now()
                || (run != null && reading.askedAtMillis() < run.reading.askedAtMillis())) {
            return;
        }
        if (run == null || run.reading.run() != reading.run()) {
            long since = Math.max(knownSinceMillis, run == null ? Time.LONG_AGO : run.admittedAtMillis);
            // No earlier run can have taken this run's own calls.
            boolean own = run == null && reading.run() == context.instance && host.equals(context.self.name());
            run = new CallerRun(reading, own ? Time.LONG_AGO : since);
            callers.put(host, run);
            forgetACallerIfFull();
        }
        run.reading = reading;
        Waiting queue = requireNonNull(waiting.get(host));
        for (Request request : List.copyOf(queue.requests.keySet())) {
            // A slow answer overstates a call's age, so one that may be young waits for a quicker answer.
            boolean hopeless = request.stamp.run() == reading.run()
                    ? reading.minAgeMillis(request.stamp) > request.lifeMillis
                    : request.cameAtMillis <= reading.askedAtMillis();
            if (hopeless || run.admits(request, context.now())) {
                release(queue, request);
            }
        }
    }

    private void release(Waiting queue, Request request) {
        requireNonNull(queue.requests.remove(request)).cancel();
        undecided.remove(request.caller);
        waitingBytes.shrink(request.bytes);
        if (queue.requests.isEmpty()) {
            queue.question.cancel();
            waiting.remove(request.caller.host());
        }
        decide(request);
    }

    private void decide(Request request) {
        long now = context.now();
        CallerRun run = callers.get(request.caller.host());
        Rpc.Verdict verdict = Rpc.Verdict.UNKNOWN;
        if (run != null && run.admits(request, now)) {
            verdict = Rpc.Verdict.ADMITTED;
            run.admittedAtMillis = now;
        } else if (run != null && run.isNew(request.stamp, now)) {
            verdict = Rpc.Verdict.LATE;
        }
        remember(
                request.caller,
                new Remembered(now, request.stamp.madeAtMillis(), true, verdict == Rpc.Verdict.ADMITTED ? run : null));
        request.done.accept(verdict);
    }

    /** Also forgets the oldest calls, and raises their callers' floors past them. */
    private void remember(Rpc.Caller caller, Remembered latest) {
        remembered.put(caller, latest);
        for (Iterator<Remembered> oldest = remembered.values().iterator(); oldest.hasNext(); ) {
            Remembered call = oldest.next();
            if (latest.atMillis - call.atMillis < REMEMBER_MILLIS && remembered.size() <= MAX_REMEMBERED) {
                return;
            }
            oldest.remove();
            if (call.admittedFrom != null) {
                call.admittedFrom.floorMillis = Math.max(call.admittedFrom.floorMillis, call.madeAtMillis);
            }
        }
    }

    private void forgetACallerIfFull() {
        if (callers.size() > MAX_CALLERS) {
            String oldest = callers.keySet().stream()
                    .filter(name -> !name.equals(context.self.name()))
                    .findFirst()
                    .orElseThrow();
            knownSinceMillis = Math.max(knownSinceMillis, requireNonNull(callers.remove(oldest)).admittedAtMillis);
        }
    }
}
