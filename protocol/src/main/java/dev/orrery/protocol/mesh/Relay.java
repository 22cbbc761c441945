package dev.orrery.protocol.mesh;

import dev.orrery.protocol.fold.Errand;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Gathering;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Tally;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs errands over one epoch's tree, outward from the host that asks, and merges their tallies on the way back. A host
 * knows the names under each of its children, so an errand enters only subtrees that have hosts for it, and one for a
 * single host follows the one path there. The leader speaks for the failed.
 */
final class Relay {
    private static final int MAX_OPEN = 65_536;

    /** Each host gives up this much sooner than the one that asked it, so that what it has still gets back. */
    private static final long HOP_MILLIS = 20;

    /** In place of an epoch: the errand is for the neighbour itself. */
    private static final long DIRECT = -1;

    private record Job(long epoch, Scope scope, Errand errand, long deadline) {}

    private record Open(Link link, long deadline, Supplier<Tally> lacking, Consumer<Tally> done) {}

    private final Station station;
    private final Epochs epochs;
    private final Replies replies;
    private final Map<Long, Open> open = new LinkedHashMap<>(2);
    private long nextId;
    private long dueAt = Time.NEVER;

    Relay(Station station, Epochs epochs, Replies replies) {
        this.station = station;
        this.epochs = epochs;
        this.replies = replies;
        // A neighbour may still be sending its reply to an earlier run of this host.
        this.nextId = station.random.nextLong(1L << 48);
    }

    /** Throws {@link MalformedException}, before it asks anyone, if this host cannot run the errand. */
    void start(Tree tree, Scope scope, Errand errand, long deadline, Consumer<Tally> done) {
        spread(new Job(tree.epoch(), scope, errand, deadline), tree, null, done);
    }

    /** Asks a neighbour, which takes no tree. */
    void startAt(Link link, Errand errand, long deadline, Consumer<Tally> done) {
        Job job = new Job(DIRECT, Scope.host(link.name()), errand, deadline);
        ask(job, link, () -> Tally.lacking(link.name()), done);
    }

    void receiveAsk(Peer from, @Nullable Link link, ByteReader in) {
        long id = in.varint();
        Job job =
                new Job(in.signed(), Scope.read(in), Errand.read(in), station.now() + in.upTo((int) Fabric.ASK_MILLIS));
        Tree tree = epochs.tree(job.epoch);
        try {
            if (job.epoch == DIRECT && job.scope.covers(station.self.name())) {
                tell(from, id, replies.plan(job.errand, job.scope).own().get());
            } else if (link != null && tree != null && tree.has(link) && open.size() < MAX_OPEN) {
                spread(job, tree, link, tally -> tell(link.adjacency.peer, id, tally));
            } else {
                tell(from, id, null);
            }
        } catch (MalformedException e) {
            tell(from, id, null);
            throw e;
        }
    }

    void receiveTell(Peer from, ByteReader in) {
        long id = in.varint();
        Tally tally = in.bool() ? Tally.read(in) : null;
        Open asked = open.get(id);
        if (asked != null && asked.link.agent().equals(AgentId.of(from))) {
            open.remove(id);
            asked.done.accept(tally == null ? asked.lacking.get() : tally);
        }
    }

    void linkClosed() {
        dueAt = Time.LONG_AGO;
    }

    long poll() {
        if (station.now() >= dueAt) {
            dueAt = Time.NEVER;
            for (Map.Entry<Long, Open> entry : new ArrayList<>(open.entrySet())) {
                Open asked = entry.getValue();
                if (asked.link.closed || station.now() >= asked.deadline) {
                    open.remove(entry.getKey());
                    asked.done.accept(asked.lacking.get());
                } else {
                    dueAt = Math.min(dueAt, asked.deadline);
                }
            }
        }
        return dueAt;
    }

    private void spread(Job job, Tree tree, @Nullable Link from, Consumer<Tally> done) {
        Scope scope = job.scope;
        Replies.Plan plan = replies.plan(job.errand, scope);
        Gathering gathering = new Gathering(plan.merge(), scope.label(), done);
        boolean forHosts = !(job.errand instanceof Errand.Forget);
        for (Tree.Branch child : tree.children()) {
            NavigableSet<String> wanted = scope.among(child.hosts());
            if (forHosts && !child.link().equals(from) && !wanted.isEmpty()) {
                Supplier<Tally> lacking = () -> new Tally(0, 0, List.copyOf(wanted), new byte[0], "");
                if (plan.enters().test(tree, child)) {
                    ask(job, child.link(), lacking, gathering.expect());
                } else {
                    gathering.expect().accept(Tally.of(wanted.size(), 0, new byte[0]));
                }
            }
        }
        Link parent = tree.parent();
        boolean found = scope.isHost() && tree.hosts().contains(scope.path());
        if (parent == null && !found) {
            gathering.expect().accept(plan.ofFailed().apply(tree));
        } else if (parent != null && !found && !parent.equals(from)) {
            ask(job, parent, () -> Tally.lacking(scope.label()), gathering.expect());
        }
        // The others were asked first, so that they work while this host does.
        if (scope.covers(station.self.name())) {
            gathering.expect().accept(plan.own().get());
        }
        gathering.close();
    }

    private void ask(Job job, Link link, Supplier<Tally> lacking, Consumer<Tally> done) {
        if (link.closed) {
            done.accept(lacking.get());
            return;
        }
        long left = Math.max(0, job.deadline - station.now());
        ByteWriter out = station.message(MessageType.ASK).varint(nextId).signed(job.epoch);
        job.scope.write(out);
        job.errand.write(out);
        out.varint(left - Math.min(HOP_MILLIS, left / 100));
        open.put(nextId++, new Open(link, job.deadline, lacking, done));
        dueAt = Math.min(dueAt, job.deadline);
        station.transport.deliver(link.address(), out.toByteArray());
    }

    private void tell(Peer to, long id, @Nullable Tally tally) {
        ByteWriter out = station.message(MessageType.TELL).varint(id).bool(tally != null);
        if (tally != null) {
            tally.write(out);
        }
        station.transport.deliver(to.address(), out.toByteArray());
    }
}
