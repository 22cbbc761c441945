package dev.orrery.protocol.overlay;

import dev.orrery.api.Coverage;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.AgentId;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Priority;
import dev.orrery.protocol.transport.Transfer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes requests from host to host, and brings their replies back, in zones and meshes alike. Each host splits its part of
 * a request into disjoint smaller parts, so no host is counted twice, and a part that does not reply is named as missing.
 * Only the splitting differs between the overlays, and that is the {@link Router}'s job.
 *
 * <pre>
 * ASK         an id, the time to gather replies, the time to send them back, the route, and the request
 * ASK_CHECK   the id; a host that no longer has the request declines it
 * ASK_CANCEL  the id of a request whose reply is no longer wanted
 * TELL        the id, and then the reply and a note for the asker's hop, or why the request was declined
 * </pre>
 */
public final class ScatterGather {
    private static final int MAX_PENDING = 65_536;
    private static final int MAX_REMEMBERED = 100_000;

    /** A request's text may take two bytes for each that was sent. */
    private static final long REQUEST_COPIES = 2;

    /** An overlay's way to split requests. */
    public interface Router {
        /** The part of the fleet that a {@linkplain Hop#route route} from a peer means; null if this host cannot answer for it. */
        @Nullable
        Part locate(Peer from, ByteReader route);
    }

    /**
     * Some hosts that this one has been asked to answer for.
     *
     * @param note goes back with the reply, to {@link Hop#checked}
     * @param run throws {@link MalformedException}, and then never replies, if this host cannot run the request
     */
    public record Part(byte[] note, BiConsumer<Job, Consumer<Reply>> run) {}

    /** A request, and when this host must have replied to it. */
    public record Job(Request request, long deadline) {}

    private record RequestId(AgentId asker, long id) {}

    /** A request that this host is answering, or has answered. */
    private final class Served {
        final Peer asker;
        final RequestId id;
        final long replyBy;

        /** Null once it has been answered, since this object is kept for long and a request may be large. */
        @Nullable
        Job job;

        Priority priority = Priority.BULK;

        @Nullable
        Transfer transfer;

        Served(Peer asker, RequestId id, long replyBy) {
            this.asker = asker;
            this.id = id;
            this.replyBy = replyBy;
        }

        /** Stops the reply, and the requests that this host has made for it. */
        @SuppressWarnings("ReferenceEquality") // Equal jobs may be those of different askers.
        void cancel() {
            served.remove(id);
            if (transfer != null) {
                transfer.cancel();
                return;
            }
            pending.values().stream().filter(request -> request.job == job).forEach(PendingRequest::giveUp);
        }

        void tell(Reply reply, byte[] note) {
            if (!equals(served.get(id))) {
                return;
            }
            job = null;
            ByteWriter out = context.message(MessageType.TELL).varint(id.id).bool(true);
            reply.write(out);
            boolean isError = !reply.error().isEmpty();
            int bytes = out.raw(note).size();
            transfer = context.transport
                    .deliver(asker.address(), out.toByteArray(), priority)
                    .idempotent()
                    .deadline(replyBy)
                    .onFailed(failure -> {
                        if (failure == Transfer.Failure.TIMED_OUT || isError) {
                            served.remove(id);
                        } else {
                            tell(noRoom("a reply", bytes, failure, context.self.name(), asker.name()), new byte[0]);
                        }
                    });
        }
    }

    private final NodeContext context;
    private final RequestHandlers handlers;
    private final Router router;
    private final Task retries;
    private final Map<Long, PendingRequest> pending = new LinkedHashMap<>(2);
    private final ExpiringMap<RequestId, Served> served;
    private long nextId;

    public ScatterGather(NodeContext context, RequestHandlers handlers, Router router) {
        this.context = context;
        this.handlers = handlers;
        this.router = router;
        this.retries = context.scheduler.task(TurnStep.RETRY, this::retry);
        this.served = new ExpiringMap<>(context.time, 2 * Overlay.ASK_MILLIS, MAX_REMEMBERED);
        // Peers repeat a reply to an address, so one for the last run of this host can still come.
        this.nextId = context.random.nextLong(1L << 48);
    }

    /** Has another host answer for a part. It calls back exactly once, by the job's deadline. */
    public void forward(Job job, Hop hop, Consumer<Reply> done) {
        if (hop.isBroken()) {
            done.accept(hop.lacking());
            return;
        }
        long id = nextId++;

        PendingRequest request = new PendingRequest(context, id, hop, job, retries, done);
        pending.put(id, request);
        retries.wakeAt(request.sendIfDue());
    }

    /** To be called when some hop may have {@linkplain Hop#isBroken broken}. */
    public void reviewHops() {
        retries.wake();
    }

    /** Takes any of the messages above. */
    public void receive(MessageType type, Peer from, ByteReader in) {
        if (type == MessageType.TELL) {
            receiveTell(from, in);
            return;
        }
        RequestId id = new RequestId(AgentId.of(from), in.varint());
        Served known = served.get(id);
        if (known == null && type == MessageType.ASK) {
            receiveAsk(from, id, in);
        } else if (known == null && type == MessageType.ASK_CHECK) {
            decline(from, id.id, List.of());
        } else if (known != null && type == MessageType.ASK_CANCEL) {
            known.cancel();
        }
    }

    /** It is made anew for each host that is asked, since it holds the time that is left. */
    static byte[] ask(NodeContext context, long id, Hop hop, Job job) {
        long left = Math.max(0, job.deadline - context.now());
        long margin = Math.min(left, hop.marginMillis(left));
        ByteWriter out = context.message(MessageType.ASK)
                .varint(id)
                .varint(left - margin)
                .varint(margin)
                .bytes(hop.route());
        job.request.write(out);
        return out.toByteArray();
    }

    static byte[] about(NodeContext context, MessageType type, long id) {
        return context.message(type).varint(id).toByteArray();
    }

    static Reply noRoom(String what, int bytes, Transfer.Failure failure, String self, String peer) {
        String host = failure == Transfer.Failure.NO_ROOM_HERE ? self : peer;
        return new Reply(
                Coverage.NONE,
                new byte[0],
                host + " has too little memory for " + what + " of " + bytes + " bytes; ask for less");
    }

    private void receiveAsk(Peer from, RequestId id, ByteReader in) {
        long deadline = context.now() + in.upTo((int) Overlay.ASK_MILLIS);
        Served request = new Served(from, id, deadline + in.upTo((int) Overlay.ASK_MILLIS));
        Part part = router.locate(from, new ByteReader(in.bytes()));
        if (part == null || pending.size() >= MAX_PENDING) {
            decline(from, id.id, List.of());
            return;
        }
        served.put(id, request);
        HostMemory memory = context.config.hostMemory();
        Reservation held = memory.open();
        long bytes = REQUEST_COPIES * in.remaining();
        try {
            Job job = new Job(Request.read(in, handlers), deadline);
            request.job = job;
            request.priority = job.request.priority();
            if (request.priority == Priority.CONTROL || bytes <= MemoryMeter.SMALL_BYTES) {
                held.resize(bytes);
            } else if (!held.tryResize(bytes)) {
                String reason = memory.refusal("this request", held, bytes).getMessage();
                served.remove(id);
                decline(from, id.id, List.of(String.valueOf(reason)));
                return;
            }
            part.run.accept(job, reply -> {
                held.close();
                request.tell(reply, part.note);
            });
        } catch (MalformedException e) {
            held.close();
            served.remove(id);
            decline(from, id.id, List.of(Reasons.of(context.self.name(), e)));
            throw e;
        }
    }

    private void receiveTell(Peer from, ByteReader in) {
        long id = in.varint();
        Reply reply = in.bool() ? Reply.read(in) : null;
        List<String> reasons = reply == null ? Reasons.read(in) : List.of();
        PendingRequest request = pending.get(id);
        if (request == null) {
            return;
        }
        Hop hop = request.hop;
        if (hop.accepts(from) && (reply != null || !hop.failsOver())) {
            Reply outcome = reply == null ? hop.lacking().because(reasons) : hop.checked(reply, in);
            pending.remove(id);
            request.withdrawExceptFrom(from.address());
            request.done.accept(outcome);
        } else {
            request.declinedBy(from.address(), reasons);
            retries.wake();
        }
    }

    private long retry() {
        long dueAt = Time.NEVER;
        for (Map.Entry<Long, PendingRequest> entry : new ArrayList<>(pending.entrySet())) {
            PendingRequest request = entry.getValue();
            Reply outcome = request.outcome();
            if (outcome != null) {
                pending.remove(entry.getKey());
                request.withdrawExceptFrom(null);
                request.done.accept(outcome);
            } else {
                dueAt = Math.min(dueAt, request.sendIfDue());
            }
        }
        return dueAt;
    }

    /** @param reasons why this host cannot run it; none if it may be able to later */
    private void decline(Peer to, long id, List<String> reasons) {
        ByteWriter out = context.message(MessageType.TELL).varint(id).bool(false);
        Reasons.write(reasons, out);
        context.transport.deliver(to.address(), out.toByteArray(), Priority.BULK);
    }
}
