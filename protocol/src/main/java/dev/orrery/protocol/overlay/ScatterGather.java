package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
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
 * ASK   an id, whether it may come again, the time left, the route, and the request
 * TELL  the id, and unless the request was declined, the reply and a note for the asker's hop
 * </pre>
 */
public final class ScatterGather {
    private static final int MAX_PENDING = 65_536;
    private static final int MAX_REMEMBERED = 100_000;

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

    private record RequestId(long instance, long id) {}

    private final NodeContext context;
    private final RequestHandlers handlers;
    private final Router router;
    private final Task retries;
    private final Map<Long, PendingRequest> pending = new LinkedHashMap<>(2);
    private final ExpiringMap<RequestId, Boolean> taken;
    private long nextId;

    public ScatterGather(NodeContext context, RequestHandlers handlers, Router router) {
        this.context = context;
        this.handlers = handlers;
        this.router = router;
        this.retries = context.scheduler.task(TurnStep.RETRY, this::retry);
        this.taken = new ExpiringMap<>(context.time, 2 * Overlay.ASK_MILLIS, MAX_REMEMBERED);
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
        long left = Math.max(0, job.deadline - context.now());
        ByteWriter out = context.message(MessageType.ASK)
                .varint(id)
                .bool(hop.failsOver())
                .varint(left - hop.marginMillis(left))
                .bytes(hop.route());
        job.request.write(out);
        PendingRequest request = new PendingRequest(context, hop, out.toByteArray(), job.deadline, done);
        pending.put(id, request);
        retries.wakeAt(request.sendIfDue());
    }

    /** To be called when some hop may have {@linkplain Hop#isBroken broken}. */
    public void reviewHops() {
        retries.wake();
    }

    public void receiveAsk(Peer from, ByteReader in) {
        long id = in.varint();
        boolean mayRepeat = in.bool();
        RequestId requestId = new RequestId(from.instance(), id);
        if (mayRepeat && taken.get(requestId) != null) {
            return;
        }
        long deadline = context.now() + in.upTo((int) Overlay.ASK_MILLIS);
        Part part = router.locate(from, new ByteReader(in.bytes()));
        if (part == null || pending.size() >= MAX_PENDING) {
            decline(from, id);
            return;
        }
        try {
            part.run.accept(new Job(Request.read(in, handlers), deadline), reply -> tell(from, id, reply, part.note));
        } catch (MalformedException e) {
            decline(from, id);
            throw e;
        }
        if (mayRepeat) {
            taken.put(requestId, true);
        }
    }

    public void receiveTell(Peer from, ByteReader in) {
        long id = in.varint();
        Reply reply = in.bool() ? Reply.read(in) : null;
        PendingRequest request = pending.get(id);
        if (request == null) {
            return;
        }
        Hop hop = request.hop;
        if (hop.accepts(from) && (reply != null || !hop.failsOver())) {
            Reply outcome = reply == null ? hop.lacking() : hop.checked(reply, in);
            pending.remove(id);
            request.done.accept(outcome);
        } else {
            request.declined();
            retries.wake();
        }
    }

    private long retry() {
        long dueAt = Time.NEVER;
        for (Map.Entry<Long, PendingRequest> entry : new ArrayList<>(pending.entrySet())) {
            PendingRequest request = entry.getValue();
            if (request.hasGivenUp()) {
                pending.remove(entry.getKey());
                request.done.accept(request.hop.lacking());
            } else {
                dueAt = Math.min(dueAt, request.sendIfDue());
            }
        }
        return dueAt;
    }

    private void tell(Peer to, long id, Reply reply, byte[] note) {
        ByteWriter out = context.message(MessageType.TELL).varint(id).bool(true);
        reply.write(out);
        context.transport.deliver(to.address(), out.raw(note).toByteArray());
    }

    private void decline(Peer to, long id) {
        context.transport.deliver(
                to.address(),
                context.message(MessageType.TELL).varint(id).bool(false).toByteArray());
    }
}
