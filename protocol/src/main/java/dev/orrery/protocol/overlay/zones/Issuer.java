package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Issues the rows that this host answers for: its own, and that of each zone or range whose first representative it is.
 *
 * <p>When it finds another issuer's row in its place, it takes over at once if that is the handover it expected.
 * Otherwise the other is a rival, such as the same zone's issuer on the far side of a healed partition. This host
 * contacts it, so that the two groups merge, and waits a little before it raises the term. Hosts of the other's row that
 * have not appeared by then go to {@link LostHosts}.
 */
final class Issuer implements View.Listener {
    private static final int MAX_RIVAL_BACK_OFF = 2;

    /** The state of issuing this host's own row in one table. */
    private static final class OwnRow {
        final OwnCells cells = new OwnCells();

        @Nullable
        Row issued;

        /** The issuer from which a handover is expected. */
        @Nullable
        Contact predecessor;

        boolean awaitsRival;
        long rivalSeenAt = Time.LONG_AGO;

        /** How often the wait for a rival has doubled. */
        int rivalBackOff;

        @Nullable
        Conflict conflict;

        void expectHandoverFrom(@Nullable Contact issuer) {
            predecessor = issuer;
            awaitsRival = false;
        }

        void leaveTo(Contact issuer) {
            expectHandoverFrom(issuer);
            cells.restart();
            conflict = null;
        }
    }

    /** Another row for the same branch, with hosts that the tables below do not know and have some time to learn. */
    private record Conflict(Row row, long seenAt, long expiresAt) {}

    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    private final CellMerger merger;
    private final Dissemination dissemination;
    private final GossipSender sender;
    private final LocalHealth health;
    private final LostHosts lostHosts;
    private final PerTable<OwnRow> ownRows;
    private final Task task;

    Issuer(
            NodeContext context,
            ZoneTiming timing,
            Lifecycle lifecycle,
            View view,
            CatalogReplica replica,
            Dissemination dissemination,
            GossipSender sender,
            LocalHealth health,
            LostHosts lostHosts) {
        this.context = context;
        this.timing = timing;
        this.view = view;
        this.merger = new CellMerger(context, replica);
        this.dissemination = dissemination;
        this.sender = sender;
        this.health = health;
        this.lostHosts = lostHosts;
        this.ownRows = new PerTable<>(view, true, table -> new OwnRow());
        this.task = lifecycle.whileMember(TurnStep.FOLD, this::issueRows).wokenBy(view.rowChanges);
        view.listen(this);
        replica.memory.retries.listen(() -> {
            view.tables().forEach(table -> ownRows.get(table).cells.retryRefused());
            task.wake();
        });
    }

    @Override
    public void statesChanged(List<Table> affected, Cells before, Cells after) {
        affected.forEach(table -> ownRows.get(table).cells.statesChanged(before, after));
    }

    @Override
    public void hostsChanged(List<Table> affected) {
        affected.forEach(table -> ownRows.get(table).cells.hostsChanged());
    }

    /** Takes the issuers of the rows that this host was given on joining for predecessors, and not for rivals. */
    void joined() {
        for (Table table : view.tables()) {
            Row row = table.find(table.own);
            if (row != null) {
                ownRows.get(table).leaveTo(row.head().issuer());
            }
        }
    }

    /** For {@link Convergence}. */
    void assumeIssued(Table table) {
        ownRows.get(table).issued = table.find(table.own);
    }

    /** Notes a row for this host's own branch that has unknown hosts. Those of a live row get time to appear. */
    void noteConflict(Table table, Row row, long expiresAt) {
        OwnRow own = ownRows.get(table);
        if (own.conflict == null) {
            own.conflict = new Conflict(row, context.now(), expiresAt);
            task.wake();
        }
    }

    /** The deepest first, since each row sums up the table below. Whatever must wait wakes the task itself. */
    private long issueRows() {
        for (int i = view.tables().size() - 1; i >= 0; i--) {
            Table table = view.tables().get(i);
            if (view.issues(table)) {
                resolveConflict(table, ownRows.get(table));
                update(table, ownRows.get(table));
            } else {
                ownRows.get(table).leaveTo(view.ownHead(table).issuer());
            }
        }
        return Time.NEVER;
    }

    /** No host may vanish because this host's row takes the place of another. */
    private void resolveConflict(Table table, OwnRow own) {
        Row held = table.find(table.own);
        if (held != null
                && (own.issued == null || held.lineage != own.issued.lineage)
                && !view.accountsFor(table, held)) {
            noteConflict(table, held, view.expiryOf(table, held));
        }
        Conflict conflict = own.conflict;
        if (conflict == null || view.accountsFor(table, conflict.row)) {
            own.conflict = null;
            return;
        }
        long deadline =
                conflict.seenAt + (conflict.row.isAlive() ? toward(conflict.row).maxRivalMillis() : 0);
        if (context.now() >= deadline) {
            lostHosts.inherit(table, conflict.row, conflict.expiresAt);
            own.conflict = null;
            task.wake();
        } else {
            task.wakeAt(deadline);
        }
    }

    private void update(Table table, OwnRow own) {
        Head head = view.ownHead(table);
        Row held = table.find(table.own);
        Row issued = own.issued;
        if (held != null && issued != null && held.fingerprint == issued.fingerprint) {
            Row next = issued.next(head, refold(table, own, issued.cells), context.clock.stamp());
            if (next != null) {
                own.issued = next;
                dissemination.publish(table, next, issued.version.counter());
            }
        } else if (held == null || (mayTakeOver(own, held) && own.conflict == null)) {
            if (held != null && held.version.status() == Row.Status.LEFT) {
                // Unless the zone remembers who left it, a host with an old disk would count them as failed.
                lostHosts.inherit(table, held, view.expiryOf(table, held));
                head = view.ownHead(table);
            }
            own.expectHandoverFrom(null);
            own.cells.restart();
            Cells start = held == null || held.head().members() != head.members() ? Cells.NONE : held.cells;
            own.issued = Row.first(table.own, held, Row.Status.ALIVE, head, refold(table, own, start), context);
            dissemination.publish(table, own.issued, 0);
        }
    }

    private boolean mayTakeOver(OwnRow own, Row held) {
        Contact other = held.head().issuer();
        if (!held.isAlive() || other.equals(context.self) || held.key().kind == Key.Kind.HOST) {
            return true;
        }
        if (health.isCutOff()) {
            own.expectHandoverFrom(null);
            task.wakeAt(context.now() + timing.replyMillis());
            return false;
        }
        if (other.equals(own.predecessor)) {
            return true;
        }
        ZoneTiming toward = toward(held);
        if (!own.awaitsRival) {
            boolean again = context.time.since(own.rivalSeenAt) < toward.cautionMillis();
            own.rivalBackOff = again ? Math.min(MAX_RIVAL_BACK_OFF, own.rivalBackOff + 1) : 0;
            own.rivalSeenAt = context.now();
            own.awaitsRival = true;
            held.head().representatives().forEach(sender::meet);
        }
        long takeOverAt = own.rivalSeenAt + Math.min(toward.maxRivalMillis(), toward.replyMillis() << own.rivalBackOff);
        if (context.now() >= takeOverAt) {
            return true;
        }
        task.wakeAt(takeOverAt);
        return false;
    }

    private ZoneTiming toward(Row rival) {
        return timing.toward(rival.head().issuer().address(), context);
    }

    private Cells refold(Table table, OwnRow own, Cells issued) {
        Cells cells = own.cells.refold(view, table, issued, merger);
        if (own.cells.isBehind()) {
            task.wake();
        }
        return cells;
    }
}
