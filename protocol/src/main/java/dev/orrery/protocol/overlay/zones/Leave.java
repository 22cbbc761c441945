package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.NameSketch;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells the others that this host is leaving. It writes a tombstone for the largest branch that it is alone in, and
 * sends that to each other row of the branch's table.
 *
 * <p>Only a host that stays acknowledges it. One that is leaving too answers with its own tombstone, so when a whole zone
 * leaves at once its hosts find themselves alone in it, and go on to tell the table above.
 */
final class Leave {
    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    private final GossipSender sender;
    private final Task task;
    private final long beganAt;
    private final List<Runnable> waiting = new ArrayList<>();
    private final Set<String> confirmers = new HashSet<>();

    /** Hosts that have been heard from since this one began to leave. */
    private final List<Contact> heard = new ArrayList<>();

    private @Nullable Row tombstone;
    private int attempts;
    private long sendAt;
    private long deadline = Time.NEVER;
    private boolean over;

    /** @param joined false if there is nobody to tell */
    Leave(NodeContext context, ZoneTiming timing, View view, GossipSender sender, boolean joined) {
        this.context = context;
        this.timing = timing;
        this.view = view;
        this.sender = sender;
        this.task = context.scheduler.task(TurnStep.LEAVE, this::proceed).wokenBy(view.rowChanges);
        this.beganAt = context.now();
        this.over = !joined;
    }

    void then(Runnable done) {
        waiting.add(done);
        task.wake();
    }

    boolean isOver() {
        return over;
    }

    void receiveAcknowledgement(Peer from, ByteReader in) {
        if (tombstone != null && in.fixed64() == tombstone.lineage) {
            confirmers.add(from.name());
            task.wake();
            heard.add(new Contact(from.name(), from.address()));
        }
    }

    /** Tells a host that is leaving too, and may not have been among those that were told. */
    void answer(Peer leaver) {
        heard.add(new Contact(leaver.name(), leaver.address()));
        if (tombstone != null) {
            sender.reply(leaver, List.of(update(tombstone)), List.of());
        }
    }

    private long proceed() {
        over = over || !announce() || context.now() >= deadline;
        if (!over) {
            return Math.min(deadline, sendAt);
        }
        List<Runnable> ready = List.copyOf(waiting);
        waiting.clear();
        ready.forEach(Runnable::run);
        return Time.NEVER;
    }

    /** Returns whether anyone has yet to hear. */
    private boolean announce() {
        for (int i = view.tables().size() - 1; i >= 0; i--) {
            Table table = view.tables().get(i);
            if (table.hasOthers()) {
                return tell(table, tombstoneIn(table));
            }
        }
        return false;
    }

    private boolean tell(Table table, Row row) {
        List<Row> unconfirmed = table.others().stream()
                .filter(other -> confirmers.stream().noneMatch(other.key()::covers))
                .toList();
        LongSummaryStatistics roundTrips = unconfirmed.stream()
                .mapToLong(other -> timing.toward(other.head(), context).roundTripMillis())
                .summaryStatistics();
        if (unconfirmed.isEmpty()) {
            return false;
        }
        deadline = beganAt + timing.over(roundTrips.getMax()).leaveMillis();
        if (context.now() >= sendAt) {
            for (Row other : unconfirmed) {
                ByteWriter out = context.message(MessageType.LEAVE)
                        .varint(table.scope.depth)
                        .varint(other.key().depth);
                update(row).write(out);
                List<Contact> contacts = other.head().contacts();
                context.transport.request(
                        contacts.get(attempts % contacts.size()).address(), out.toByteArray());
            }
            if (attempts++ > 0) {
                // The silent rows may have left already, unknown to this host. Gossip finds that out.
                sender.meet(context.anyOf(
                        heard.isEmpty() || attempts % 2 == 0
                                ? context.anyOf(unconfirmed).head().contacts()
                                : heard));
            }
            sendAt = context.now() + timing.over(roundTrips.getMin()).leaveRetryMillis();
        }
        return true;
    }

    /** Writes a new one if this host is now alone in a larger branch, or a later row still has its hosts alive. */
    private Row tombstoneIn(Table table) {
        Row held = table.find(table.own);
        Row last = tombstone;
        if (last != null && last.key().equals(table.own) && !outdates(held, last)) {
            return last;
        }
        Head head = view.ownHead(table);
        NameSketch self = view.ownHead(view.leaf()).names().allDeparted();
        // Its zone's failed hosts are still failed.
        Row.Status status = head.failed() > 0 ? Row.Status.FAILED : Row.Status.LEFT;
        Head rest =
                head.counting(0, head.failed(), 0, head.names().unknownTo(self).plus(self));
        Row row = Row.tombstone(table.own, held, status, rest, context);
        tombstone = row;
        confirmers.clear();
        attempts = 0;
        sendAt = Time.LONG_AGO;
        return row;
    }

    private static boolean outdates(@Nullable Row held, Row tombstone) {
        return held != null
                && held.isAlive()
                && held.supersedes(tombstone)
                && held.key().kind != Key.Kind.HOST
                && tombstone.head().accountsFor(held.head());
    }

    private Update update(Row row) {
        return new Update.Whole(row, context.config.forgetAfterMillis());
    }
}
