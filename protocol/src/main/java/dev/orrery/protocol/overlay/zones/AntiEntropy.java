package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Gossip, which makes tables agree whatever push lost.
 *
 * <pre>
 * PING    a hash of the catalog and of each table that the two hosts share
 * MEET    the same, from a host that may be of another group
 * ACK     whether they all matched
 * DIGEST  with it, for the tables that differ: the lineage and counter of each row
 * ROWS    what the other lacks, and what is wanted from it
 * ROWS    what was wanted
 * </pre>
 *
 * Every heartbeat is a ping, and each representative also pings a random peer now and then. Under churn the hashes
 * seldom match and push is doing the work, so digests are then exchanged only every few seconds.
 */
final class AntiEntropy {
    /** When one table was last compared with a peer's, and when it is next to be. */
    private static final class Schedule {
        long comparedAt = Time.LONG_AGO;
        long gossipAt = Time.LONG_AGO;

        /** Hurried gossip waits for the last exchange, or it would lengthen the very queue that holds rows up. */
        long answeredBy = Time.LONG_AGO;
    }

    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    private final CatalogReplica replica;
    private final GossipSender sender;
    private final PerTable<Schedule> schedules;
    private final LargeChanges largeChanges;
    private final Task task;

    AntiEntropy(
            NodeContext context,
            ZoneTiming timing,
            Lifecycle lifecycle,
            View view,
            CatalogReplica replica,
            GossipSender sender,
            LargeChanges largeChanges) {
        this.largeChanges = largeChanges;
        this.context = context;
        this.timing = timing;
        this.view = view;
        this.replica = replica;
        this.sender = sender;
        this.schedules = new PerTable<>(view, false, table -> new Schedule());
        this.task = lifecycle.whileMember(TurnStep.GOSSIP, this::gossip).wokenBy(view.contactChanges);
    }

    /** Gossips again soon, because tables were just found to differ from a peer's. */
    void hurry(Peer from) {
        long pauseMillis = timing.toward(from.address(), context).fastGossipMillis();

        for (Table table : view.tables()) {
            Schedule schedule = schedules.get(table);
            schedule.gossipAt =
                    Math.min(schedule.gossipAt, Math.max(schedule.answeredBy, context.aboutIn(pauseMillis)));
        }
        task.wake();
    }

    /** For {@link Convergence}: puts the next gossip anywhere in its period, as on a host that has long been running. */
    void stagger(Table table) {
        schedules.get(table).gossipAt = context.now() + context.random.nextLong(timing.gossipMillis());
    }

    private long gossip() {
        long dueAt = Time.NEVER;
        for (Table table : view.tables()) {
            if (table.hasOthers() && view.represents(table)) {
                Schedule schedule = schedules.get(table);
                if (context.now() >= schedule.gossipAt) {
                    schedule.gossipAt = context.aboutIn(timing.gossipMillis());
                    Contact peer =
                            context.anyOf(context.anyOf(table.others()).head().representatives());
                    schedule.answeredBy = context.now()
                            + 2 * timing.toward(peer.address(), context).roundTripMillis();
                    sender.ping(peer);
                }
                dueAt = Math.min(dueAt, schedule.gossipAt);
            }
        }
        return dueAt;
    }

    /**
     * Returns whether every hash matched. A host that these tables lack is sent a digest however busy they are, or it
     * would take itself for the whole of its range.
     */
    boolean receivePing(Peer from, ByteReader in, boolean meeting) {
        boolean sameCatalog = in.fixed32() == (int) replica.catalog().hash();
        if (!sameCatalog) {
            replica.reconcile(from.address());
        }
        List<Table> shared = view.sharedWith(from.name());
        List<Table> differing = new ArrayList<>(0);
        for (Table table : shared) {
            if (in.remaining() > 0 && in.fixed32() != (int) table.hash()) {
                differing.add(table);
            }
        }
        sender.acknowledge(from.address(), sameCatalog && differing.isEmpty());
        if (!differing.isEmpty() && !sender.rows.isCatchingUp(from.address())) {
            boolean stranger = meeting || !view.deepestSharedWith(from.name()).hasLiveRowOver(from.name());
            sendDigest(
                    from,
                    stranger
                            ? shared
                            : differing.stream()
                                    .filter(table -> isDue(table, from))
                                    .toList());
        }
        return sameCatalog && differing.isEmpty();
    }

    void receiveDigest(Peer from, ByteReader in) {
        Digest digest = Digest.read(in);
        Predicate<Update> withheld = largeChanges.withheldFrom(from, in.bool());
        if (sender.rows.isCatchingUp(from.address())) {
            return;
        }
        List<Table> tables = view.sharedWith(from.name()).stream()
                .filter(table -> digest.depths().contains(table.scope.depth))
                .toList();
        prepare(tables);
        sender.answerDigest(
                from, digest.lacking(view, tables).without(withheld), digest.wants(view), largeChanges.takesFrom(from));
        hurry(from);
    }

    void receiveRows(Peer from, ByteReader in, Function<List<Update>, RowMerger.Response> merge) {
        boolean unasked = in.bool();
        List<Update> updates = in.list(Update::read);
        List<Digest.Want> wants = in.list(Digest.Want::read);
        Predicate<Update> withheld = largeChanges.withheldFrom(from, in.bool());
        largeChanges.answeredBy(from);
        RowMerger.Response response = merge.apply(updates);
        if (response.learned) {
            hurry(from);
        }
        // In an exchange of digests the peer gets the newer rows anyway. But no digest lists a dissolved range.
        boolean correct = unasked
                || response.corrections.stream()
                        .anyMatch(update -> update instanceof Update.Whole whole
                                && whole.row().isDissolved());
        List<Update> reply = new ArrayList<>(correct ? response.corrections : List.of());
        wanted(wants).stream().filter(withheld.negate()).forEach(reply::add);
        sender.reply(
                from,
                reply,
                response.wants.stream().filter(want -> want.counter() == 0).toList());
    }

    private List<Update> wanted(List<Digest.Want> wants) {
        if (wants.isEmpty()) {
            return List.of();
        }
        Map<Long, Long> counters = new HashMap<>();
        wants.forEach(want -> counters.put(want.lineage(), want.counter()));
        List<Update> updates = new ArrayList<>();
        for (Table table : view.tables()) {
            for (Row row : table.sharedRows()) {
                Long counter = counters.get(row.lineage);
                if (counter != null && counter < row.version.counter()) {
                    updates.add(view.update(table, row, counter));
                }
            }
        }
        return updates;
    }

    private boolean isDue(Table table, Peer peer) {
        boolean churning = view.activity(table).isChurning(context.now(), timing);
        return context.time.since(schedules.get(table).comparedAt)
                >= timing.toward(peer.address(), context).digestMillis(churning);
    }

    private void prepare(List<Table> tables) {
        for (Table table : tables) {
            schedules.get(table).comparedAt = context.now();
            RowValidator.audit(view, table, context.signer);
        }
    }

    private void sendDigest(Peer to, List<Table> tables) {
        if (!tables.isEmpty()) {
            prepare(tables);
            ByteWriter out = context.message(MessageType.DIGEST);
            Digest.of(tables).write(out);
            context.transport.send(
                    to.address(), out.bool(largeChanges.takesFrom(to)).toByteArray());
            hurry(to);
        }
    }
}
