package dev.orrery.protocol.zones;

import dev.orrery.protocol.fold.Cell;
import dev.orrery.protocol.fold.Definition;
import dev.orrery.protocol.fold.Errand;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Gathering;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.NameSketch;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Survey;
import dev.orrery.protocol.fold.Tally;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.support.Recent;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs errands down the tree, and merges their tallies on the way back. A host that is asked about a key asks one host of
 * each row under it; rows are disjoint, so no host is counted twice, and a row that does not reply is named as missing.
 */
final class Gather {
    private static final int MAX_COURIERS = 65_536;
    private static final long HOP_MILLIS = 300;

    private record AskId(long instance, long id) {}

    private final Station station;
    private final View view;
    private final Fabric.Client client;
    private final Spreader spreader;
    private final Map<Long, Courier> couriers = new LinkedHashMap<>(2);
    private final Recent<AskId, Boolean> taken;
    private long nextId;
    private long dueAt = Time.NEVER;

    Gather(Station station, View view, Fabric.Client client, Spreader spreader) {
        this.station = station;
        this.view = view;
        this.client = client;
        this.spreader = spreader;
        // Peers repeat a reply to an address, so one for the last run of this host can still come.
        this.nextId = station.random.nextLong(1L << 48);
        this.taken = new Recent<>(station.time, 2 * Fabric.ASK_MILLIS, 100_000);
    }

    /** Throws {@link MalformedException}, before it asks anyone, if this host cannot run the errand. */
    void start(Key scope, Errand errand, long budgetMillis, Consumer<Tally> done) {
        Table table = view.nearest(scope);
        if (errand instanceof Errand.ReadStanding read && table.scope.equals(scope)) {
            done.accept(readStanding(table, read));
        } else {
            Survey survey = errand instanceof Errand.Ask ask ? client.survey(ask.question()) : null;
            new Job(errand, survey, station.now() + budgetMillis).descend(table, scope, done);
        }
    }

    void receiveAsk(Peer from, ByteReader in, boolean joined) {
        long id = in.varint();
        Key via = Key.read(in);
        Key scope = in.bool() ? via : Key.read(in);
        long budget = in.upTo((int) Fabric.ASK_MILLIS);
        int expected = in.fixed32();
        Errand errand = Errand.read(in);
        AskId askId = new AskId(from.instance(), id);
        if (taken.get(askId) != null) {
            return;
        }
        if (!joined || !via.covers(view.host) || couriers.size() >= MAX_COURIERS) {
            tell(from, id, null, null);
            return;
        }
        Table table = view.nearest(via);
        NameSketch names = via.equals(view.host) || !table.scope.equals(via)
                ? null
                : view.summary(table).names();
        NameSketch differing = names == null || (int) names.hash() == expected ? null : names;
        try {
            start(scope, errand, budget, tally -> tell(from, id, tally, differing));
            taken.put(askId, true);
        } catch (MalformedException e) {
            tell(from, id, null, null);
            throw e;
        }
    }

    void receiveTell(Peer from, ByteReader in) {
        long id = in.varint();
        Tally tally = in.bool() ? Tally.read(in) : null;
        Courier courier = couriers.get(id);
        if (courier == null) {
            return;
        }
        if (tally != null && courier.row.key().covers(from.name())) {
            boolean whole = !in.bool()
                    || NameSketch.read(in).accountsFor(courier.row.head().names());
            couriers.remove(id);
            courier.done.accept(whole || !courier.wholeRow ? tally : withShortfall(tally, courier.row.key()));
        } else {
            courier.declined();
            dueAt = Time.LONG_AGO;
        }
    }

    long poll() {
        if (station.now() < dueAt) {
            return dueAt;
        }
        dueAt = Time.NEVER;
        for (Map.Entry<Long, Courier> entry : new ArrayList<>(couriers.entrySet())) {
            Courier courier = entry.getValue();
            if (courier.hasGivenUp()) {
                couriers.remove(entry.getKey());
                courier.done.accept(Tally.lacking(courier.row.key().label()));
            } else {
                long next = courier.poll();
                dueAt = Math.min(dueAt, next);
            }
        }
        return dueAt;
    }

    /** A host that has restarted apart from the rest of its zone replies for the few that it knows. */
    private static Tally withShortfall(Tally tally, Key key) {
        return Tally.merge(List.of(tally, Tally.lacking(key.someOf())), Tally::concatenate, key.someOf());
    }

    /** @param names the hosts that this one replies for, if those are not the ones that the asker expects */
    private void tell(Peer to, long id, @Nullable Tally tally, @Nullable NameSketch names) {
        ByteWriter out = station.message(MessageType.TELL).varint(id).bool(tally != null);
        if (tally != null) {
            tally.write(out);
            out.bool(names != null);
            if (names != null) {
                names.write(out);
            }
        }
        station.transport.deliver(to.address(), out.toByteArray());
    }

    private Tally readStanding(Table table, Errand.ReadStanding read) {
        Definition definition = client.catalog().active(read.queryId());
        Cell cell = Issuer.merge(definition, view.fold(table, read.queryId()), table.scope, station.log);
        if (definition == null || cell == null) {
            return Tally.lacking(table.scope.label());
        }
        long failed = view.summary(table).failed();
        return new Tally(cell.hosts(), failed, cell.missing(), cell.encodedState(definition.query()), "");
    }

    /** This host's part in one errand. */
    private final class Job {
        private final Errand errand;
        private final @Nullable Survey survey;
        private final long deadline;

        Job(Errand errand, @Nullable Survey survey, long deadline) {
            this.errand = errand;
            this.survey = survey;
            this.deadline = deadline;
        }

        void descend(Table table, Key scope, Consumer<Tally> done) {
            Gathering replies = new Gathering(this::merge, scope.someOf(), done);
            Consumer<Tally> ownReply = null;
            for (Branch branch : view.branches(table)) {
                Key key = branch.key();
                boolean within = scope.covers(key);
                if (!within && !key.covers(scope)) {
                    continue;
                }
                Consumer<Tally> reply = replies.expect();
                byte[] known = within && !key.equals(scope) ? known(branch) : null;
                if (known != null) {
                    reply.accept(Tally.of(branch.head().members(), branch.head().failed(), known));
                } else if (branch instanceof Row row) {
                    ask(row, within ? key : scope, reply);
                } else {
                    ownReply = reply;
                }
            }
            // The others were asked first, so that they work while this host does.
            if (ownReply != null) {
                answerOwn(table, ownReply);
            }
            boolean aboutMembers = errand instanceof Errand.ListMembers || errand instanceof Errand.Forget;
            for (Row tombstone : view.tombstones(table)) {
                boolean wanted = aboutMembers ? !tombstone.isGone() : !tombstone.isVacant();
                if (wanted && (scope.covers(tombstone.key()) || tombstone.key().covers(scope))) {
                    replies.expect().accept(Tally.of(0, tombstone.casualties(), buried(table, tombstone)));
                }
            }
            replies.close();
        }

        private void answerOwn(Table table, Consumer<Tally> reply) {
            Table below = view.below(table);
            if (below != null) {
                descend(below, below.scope, reply);
            } else {
                reply.accept(Tally.of(1, 0, survey == null ? RowReplies.NOTHING : survey.reply()));
            }
        }

        private byte @Nullable [] known(Branch branch) {
            if (survey != null && !survey.enters(branch::states, branch.key()::covers)) {
                return RowReplies.NOTHING;
            }
            return RowReplies.known(errand, branch, client.catalog(), station.log);
        }

        private byte[] buried(Table table, Row tombstone) {
            if (errand instanceof Errand.Forget forget && RowReplies.concerns(forget, tombstone.key())) {
                Head head = tombstone.head();
                Row forgotten = tombstone.buried(
                        Row.Status.GONE, head.naming(head.names().allDeparted()), station.nextStamp());
                view.bury(table, new Grave(forgotten, station.now() + station.config.forgetAfterMillis(), true));
                spreader.originate(table, forgotten, 0);
                return new byte[] {Fabric.FORGOTTEN};
            }
            return RowReplies.buried(errand, tombstone);
        }

        private void ask(Row row, Key scope, Consumer<Tally> reply) {
            long id = nextId++;
            ByteWriter out = station.message(MessageType.ASK).varint(id);
            row.key().write(out);
            out.bool(scope.equals(row.key()));
            if (!scope.equals(row.key())) {
                scope.write(out);
            }
            long left = deadline - station.now();
            out.varint(Math.max(0, left - Math.min(HOP_MILLIS, left / 8)));
            errand.write(out.fixed32((int) row.head().names().hash()));
            Courier courier = new Courier(station, row, scope.equals(row.key()), out.toByteArray(), deadline, reply);
            couriers.put(id, courier);
            long next = courier.poll();
            dueAt = Math.min(dueAt, next);
        }

        private byte[] merge(List<byte[]> states) {
            return survey == null ? Tally.concatenate(states) : survey.merge(states);
        }
    }
}
