package dev.orrery.protocol.services;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.StandingState;
import dev.orrery.protocol.services.map.ReplicatedMap;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gets an entry of the catalog onto this host's disk and one other. One disk is enough only where the cluster has no
 * other host, live or failed.
 *
 * <p>The request holds the entry, the other writes of its name, and the ids of the summaries; or the summaries
 * themselves, if a peer lacked them. The entry alone would not do: it replaces only its predecessor, and the peer may
 * hold an older value still. The reply says whether the peer has stored all that, and gives the values that it has for
 * the name and was not sent.
 */
public final class CatalogCommits {
    private static final Rpc.Method STORE = new Rpc.Method("store entry", Rpc.Mode.IDEMPOTENT);

    private record Holder(String host, long run) {}

    private final class Commit {
        final Entry entry;
        final Consumer<@Nullable String> done;
        final ServiceTiming timing = membership.timing();

        /** Until when to wait for every host's first state, so that a read just after an install is whole. */
        final long settledBy = context.now() + timing.spreadMillis() / 2;

        final RpcCall call = rpc.get().call(STORE, () -> encode(this));

        /** Whether it was acknowledged before, or came from another host. */
        final boolean alreadyConfirmed;

        /** How many peers it shuts out of the cluster. Nobody waits for those. */
        final long revokedPeers;

        @Nullable
        Holder secondHolder;

        boolean storedHere;
        boolean withSummaries;
        boolean over;
        int peersAsked;

        Commit(Entry entry, boolean alreadyConfirmed, Consumer<@Nullable String> done) {
            this.entry = entry;
            this.alreadyConfirmed = alreadyConfirmed;
            this.done = done;
            this.revokedPeers = overlay.peers().stream()
                    .filter(peer -> entry instanceof Revocation it
                            && (peer.name().equals(it.subject()) || Names.isBelow(peer.name(), it.subject())))
                    .count();
        }

        void end(@Nullable String doubt) {
            if (!over) {
                over = true;
                call.cancel();
                commits.remove(this);
                done.accept(doubt);
            }
        }
    }

    private final NodeContext context;
    private final CatalogReplica replica;
    private final CatalogStore store;
    private final Overlay overlay;
    private final Membership membership;
    private final Supplier<Rpc> rpc;
    private final Task task;
    private final List<Commit> commits = new ArrayList<>(0);

    /** @param rpc is asked for only when there is something to commit */
    public CatalogCommits(
            NodeContext context,
            CatalogReplica replica,
            CatalogStore store,
            Overlay overlay,
            Membership membership,
            Supplier<Rpc> rpc) {
        this.rpc = rpc;
        this.membership = membership;
        this.task = context.scheduler
                .task(TurnStep.COMMIT, this::confirmStored)
                .wokenBy(overlay.changes(), replica.changes());

        context.dispatcher.onAnyMessage(this::heardFrom);
        this.context = context;
        this.replica = replica;
        this.store = store;
        this.overlay = overlay;
    }

    /** Stores the entries that other hosts commit. */
    public void serveOn(Rpc server) {
        server.serve(STORE, this::storeForPeer);
    }

    /**
     * @param written whether this host has just made the entry, rather than found it in the catalog
     * @param done hears null, or why the entry may not outlive a restart
     */
    void begin(Entry entry, boolean written, Consumer<@Nullable String> done) {
        boolean removal = entry.version().kind() == Version.Kind.REMOVAL;
        if (written && !removal) {
            store.markUnconfirmed(entry);
        }
        Commit commit = new Commit(entry, !written && !removal && !store.isUnconfirmed(entry), done);
        commits.add(commit);
        commit.call
                .onEachReply((peer, in) -> replied(commit, peer, in))
                .deadline(commit.timing.storeMillis(), () -> commit.end(whyInDoubt(commit)))
                .attempt(ServiceTiming::pollMillis, () -> askNextPeer(commit));
        task.wake();
        store.whenStored(error -> {
            commit.storedHere = error == null;
            task.wake();
            if (error != null) {
                commit.end("this agent could not store it (" + error + ")");
            }
        });
    }

    /** A holder that has restarted may have lost its disk, so it is asked again. */
    private void heardFrom(Peer peer) {
        for (int i = 0; i < commits.size(); i++) {
            Commit commit = commits.get(i);
            if (commit.secondHolder != null
                    && commit.secondHolder.run != peer.instance()
                    && commit.secondHolder.host.equals(peer.name())) {
                commit.secondHolder = null;
                askNextPeer(commit);
            }
        }
    }

    private void storeForPeer(Rpc.Caller from, ByteReader in) {
        Catalog.News news = Catalog.News.read(in);
        List<Long> summaries = in.list(ByteReader::fixed64);
        if (news.entries().isEmpty()) {
            throw new MalformedException("a request to store entries has none");
        }
        replica.learn(news);
        Entry entry = news.entries().get(0);
        Catalog catalog = replica.catalog();
        ReplicatedMap<Entry> map = catalog.map(entry.map());
        if (news.entries().stream().anyMatch(catalog::isNews)
                || summaries.stream().anyMatch(id -> map.withId(id) == null)) {
            reply(from, false, List.of());
            return;
        }
        List<Entry> rivals = map.live(entry.name()).stream()
                .filter(held -> !news.entries().contains(held))
                .toList();
        store.whenStored(error -> {
            if (error == null) {
                reply(from, true, rivals);
            }
        });
    }

    private void reply(Rpc.Caller to, boolean stored, List<Entry> rivals) {
        rpc.get()
                .reply(
                        to,
                        out -> new Catalog.News(rivals)
                                .write(out.fixed64(context.instance).bool(stored)));
    }

    private void replied(Commit commit, String peer, ByteReader in) {
        Holder holder = new Holder(peer, in.fixed64());
        boolean stored = in.bool();
        replica.learn(Catalog.News.read(in));
        if (stored) {
            commit.secondHolder = holder;
            task.wake();
        } else if (!commit.withSummaries) {
            commit.withSummaries = true;
            askNextPeer(commit);
        }
    }

    private void askNextPeer(Commit commit) {
        List<String> peers = commit.secondHolder == null ? membership.peers() : List.of();
        if (!peers.isEmpty()) {
            commit.call.sendTo(peers.get(commit.peersAsked++ % peers.size()));
        }
    }

    /** Ends the commits that are on enough disks. */
    private long confirmStored() {
        long dueAt = Time.NEVER;
        for (Commit commit : List.copyOf(commits)) {
            if (!commit.storedHere
                    || (commit.secondHolder == null && !(overlay.peers().isEmpty() && needsNoCopy(commit)))) {
                continue;
            }
            if (context.now() < commit.settledBy && !isSettled(commit.entry)) {
                dueAt = Math.min(dueAt, commit.settledBy);
            } else {
                store.markConfirmed(commit.entry);
                commit.end(null);
            }
        }
        return dueAt;
    }

    private String whyInDoubt(Commit commit) {
        if (!commit.storedHere) {
            return "this agent's disk is not answering";
        }
        return overlay.peers().isEmpty()
                ? "this agent is cut off from its peers, so only its own disk has it (`orrery forget` them if they are gone for good)"
                : "no second agent has stored it";
    }

    /** For a host with no peer in reach. Asking again for what is there already changes nothing, so it still succeeds. */
    private boolean needsNoCopy(Commit commit) {
        Headcount hosts = overlay.headcount();
        return commit.alreadyConfirmed
                || (membership.joined() && hosts.alive() + hosts.failed() <= 1 + commit.revokedPeers);
    }

    private byte[] encode(Commit commit) {
        Entry entry = commit.entry;
        ReplicatedMap<Entry> map = replica.catalog().map(entry.map());
        boolean permanent = entry.version().kind() == Version.Kind.PERMANENT;
        List<Entry> history = permanent ? List.of() : map.history(entry.name());
        List<Entry> summaries = permanent ? List.of() : map.history(ReplicatedMap.SUMMARY);
        List<Entry> sent = Stream.of(List.of(entry), history, commit.withSummaries ? summaries : List.<Entry>of())
                .flatMap(List::stream)
                .distinct()
                .toList();
        ByteWriter out = new ByteWriter();
        new Catalog.News(sent).write(out);
        out.list(commit.withSummaries ? List.<Entry>of() : summaries, (summary, to) -> to.fixed64(summary.id()));
        return out.toByteArray();
    }

    private boolean isSettled(Entry entry) {
        if (!(entry instanceof Definition definition) || replica.catalog().active(definition.queryId()) == null) {
            return true;
        }
        try {
            Query query = replica.compiled.get(definition);
            StandingState standing =
                    query.source() == Query.Source.HOSTS ? overlay.local(definition.queryId(), Names.ROOT) : null;
            return standing == null || replica.memory.compute(() -> standing.isSettled(query));
        } catch (SqlException | OrreryException cannotRun) {
            return true;
        }
    }
}
