package dev.orrery.protocol.overlay;

import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Priority;
import dev.orrery.protocol.transport.Transfer;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A request on its way over one {@link Hop}. If the hop fails over, the host that took the request is asked now and then whether it
 * still has it. So a host that dies after taking it is noticed as surely as one that never took it, and the next candidate is tried.
 * A host counts as answering for as long as parts of the request or of its reply get through.
 */
final class PendingRequest {
    final Hop hop;
    final ScatterGather.Job job;
    final Consumer<Reply> done;

    private final NodeContext context;
    private final long id;
    private final long deadline;
    private final List<Address> candidates;
    private final Task retries;

    /** The latest copy or check for each host that may be working on the request. */
    private final Map<Address, Transfer> asked = new LinkedHashMap<>(2);

    private int attempt = -1;
    private boolean taken;
    private boolean askNext;
    private long askedAt = Time.LONG_AGO;
    private long silentSince;
    private @Nullable Reply refusal;

    /** The candidates that cannot run the request, as when it is of a later version than they are, and why. */
    private final Set<Address> unable = new HashSet<>(0);

    private List<String> reasons = List.of();

    /** @param retries the task that calls {@link #outcome} and {@link #sendIfDue} */
    PendingRequest(NodeContext context, long id, Hop hop, ScatterGather.Job job, Task retries, Consumer<Reply> done) {
        this.context = context;
        this.id = id;
        this.hop = hop;
        this.job = job;
        this.deadline = job.deadline();

        this.retries = retries;
        this.done = done;
        this.candidates = hop.candidates();
        this.silentSince = context.now();
    }

    /** What stands for the reply, once it is time to give up; null until then. */
    @Nullable
    Reply outcome() {
        noteProgress();
        boolean silent = hop.failsOver() && !taken && context.now() >= silentUntil();
        return refusal == null && (context.now() >= deadline || hop.isBroken() || silent)
                ? hop.lacking().because(reasons)
                : refusal;
    }

    /** Its reply is no longer wanted. */
    void giveUp() {
        refusal = hop.lacking();
        retries.wake();
    }

    /** A host cannot run the request, or no longer has it. */
    void declinedBy(Address address, List<String> whyUnable) {
        if (!whyUnable.isEmpty()) {
            unable.add(address);
            reasons = Reasons.merge(reasons, whyUnable);
            askedAt = context.now();
            askNext = true;
            if (unable.containsAll(candidates)) {
                refusal = hop.lacking().because(reasons);
            }
        }
        Transfer last = asked.remove(address);
        if (last != null) {
            last.cancel();
        }
        if (taken) {
            taken = false;
            silentSince = Math.min(silentSince, askedAt);
        }
    }

    /** Returns when to call again. */
    long sendIfDue() {
        if (attempt < 0 || askNext || (hop.failsOver() && context.now() >= askAt())) {
            askNext = false;
            askedAt = context.now();
            if (taken) {
                silentSince = askedAt;
                send(() -> ScatterGather.about(context, MessageType.ASK_CHECK, id), Priority.CONTROL);
            } else {
                do {
                    attempt++;
                } while (unable.contains(current()));
                send(
                        () -> ScatterGather.ask(context, id, hop, job),
                        job.request().priority());
            }
            taken = false;
        }
        return hop.failsOver() ? Math.min(Math.min(deadline, askAt()), taken ? Time.NEVER : silentUntil()) : deadline;
    }

    /** Tells every host that was asked, but one, that its reply is not wanted. */
    void withdrawExceptFrom(@Nullable Address kept) {
        asked.forEach((address, transfer) -> {
            transfer.cancel();
            if (!address.equals(kept)) {
                context.transport.send(address, ScatterGather.about(context, MessageType.ASK_CANCEL, id));
            }
        });
        asked.keySet().removeIf(address -> !address.equals(kept));
    }

    private Address current() {
        return candidates.get(attempt % candidates.size());
    }

    private void send(Supplier<byte[]> message, Priority urgency) {
        Address address = current();
        Transfer earlier = asked.get(address);
        if (earlier != null && earlier.isOpen()) {
            return;
        }
        int asking = attempt;
        byte[] bytes = message.get();
        int size = bytes.length;
        asked.put(
                address,
                context.transport
                        .deliver(address, bytes, urgency)
                        .deadline(deadline)
                        .onReceived(() -> takenBy(asking))
                        .onFailed(failure -> failed(address, size, failure))
                        .sendNow());
    }

    private void takenBy(int asking) {
        if (unable.contains(candidates.get(asking % candidates.size()))) {
            return;
        }
        taken = true;
        attempt = asking;
        withdrawExceptFrom(current());
    }

    /** Another host of the same size would have no more room, so the request is not passed on. */
    private void failed(Address address, int bytes, Transfer.Failure failure) {
        if (failure == Transfer.Failure.NO_ROOM_AT_PEER) {
            refusal = hop.lacking()
                    .because(List.of(
                            "the host at " + address + " has too little memory for a request of " + bytes + " bytes"));
            retries.wake();
        } else if (failure == Transfer.Failure.NO_ROOM_HERE) {
            refusal = ScatterGather.noRoom("a request", bytes, failure, context.self.name(), "the host at " + address);
            retries.wake();
        } else if (!hop.failsOver()) {
            refusal = hop.lacking();
            retries.wake();
        }
    }

    /** The transport is still at work, behind other messages or on a long one. */
    private void noteProgress() {
        Transfer transfer = taken ? null : asked.get(current());
        if (transfer != null
                && transfer.isOpen()
                && (context.transport.acknowledgedAt(current()) > askedAt
                        || context.transport.receivingFrom(current()))) {
            askedAt = context.now();
            silentSince = askedAt;
        }
    }

    private long askAt() {
        // The transport is already repeating the request to each host that has been asked.
        boolean allAsked = !taken && attempt >= candidates.size() - 1;
        long quickMillis = Overlay.quickRoundTripMillis(context.config.failureTimeoutMillis());
        return askedAt + (taken || allAsked ? 10 : 2) * quickMillis + 2 * roundTripMillis();
    }

    /** The smoothed round trip is the longer for a LAN peer that has not been measured, and so needs a handshake first. */
    private long roundTripMillis() {
        return Math.max(context.transport.roundTripMillis(current()), context.transport.roundTrips.toPeer(current()));
    }

    /** How long the candidates may all ignore the request before they count as missing. It allows for a repeat, after a new handshake. */
    private long silentUntil() {

        long repeatMillis = Math.max(roundTripMillis(), context.transport.replyTimeoutMillis(current()));
        return silentSince
                + Math.max(context.config.failureTimeoutMillis() * 2 / 3, repeatMillis + 3 * roundTripMillis());
    }
}
