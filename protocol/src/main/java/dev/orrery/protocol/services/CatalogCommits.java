package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.base.Step;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.StandingState;
import dev.orrery.protocol.services.map.ReplicatedMap;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sees an entry of the catalog onto this host's disk and one other. One disk is enough only where the cluster has no
 * other host, live or failed.
 *
 * <pre>
 * KEEP  the entry, the other writes of its name, and the ids of the summaries; or the summaries too, if the peer lacks them
 * KEPT  whether the peer has stored all that, and the values that it has for the name and was not sent
 * </pre>
 *
 * The entry alone would not do: it replaces only its predecessor, and the peer may hold an older value still.
 */
public final class CatalogCommits {
    private static final long NEXT_PEER_MILLIS = 300;
    private static final long GIVE_UP_MILLIS = 8_000;

    /** How long to wait for every host's first state, so that a read just after an install is whole. */
    private static final long SETTLE_MILLIS = 1_500;

    private final class Commit {
        final Entry entry;
        final Consumer<@Nullable String> done;
        final long startedAt = context.now();
        final Set<String> asked = new HashSet<>(2);

        /** Whether it was acknowledged before, or came from another host. */
        final boolean alreadyConfirmed;

        /** How many peers it shuts out of the cluster. Nobody waits for those. */
        final long revokedPeers;

        @Nullable
        Peer secondHolder;

        boolean storedHere;
        boolean withSummaries;
        boolean over;
        int peersAsked;
        long askAt = startedAt;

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
                done.accept(doubt);
            }
        }
    }

    private final NodeContext context;
    private final CatalogReplica replica;
    private final CatalogStore store;
    private final Overlay overlay;
    private final Membership membership;
    private final Task task;
    private final List<Commit> commits = new ArrayList<>(0);

    public CatalogCommits(
            NodeContext context, CatalogReplica replica, CatalogStore store, Overlay overlay, Membership membership) {
        this.membership = membership;
        this.task = context.scheduler.task(Step.COMMIT, this::advanceAll).wokenBy(overlay.changes(), replica.changes());
        context.dispatcher.on(MessageType.KEEP, this::receiveKeep);
        context.dispatcher.on(MessageType.KEPT, this::receiveKept);
        context.dispatcher.onAnyMessage(this::heardFrom);
        this.context = context;
        this.replica = replica;
        this.store = store;
        this.overlay = overlay;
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
                    && commit.secondHolder.instance() != peer.instance()
                    && commit.secondHolder.name().equals(peer.name())) {
                commit.secondHolder = null;
                task.wake();
            }
        }
    }

    private void receiveKeep(Peer from, ByteReader in) {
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
            reply(from, entry, false, List.of());
            return;
        }
        List<Entry> rivals = map.live(entry.name()).stream()
                .filter(held -> !news.entries().contains(held))
                .toList();
        store.whenStored(error -> {
            if (error == null) {
                reply(from, entry, true, rivals);
            }
        });
    }

    private void reply(Peer to, Entry entry, boolean stored, List<Entry> rivals) {
        ByteWriter out = context.message(MessageType.KEPT).fixed64(entry.id()).bool(stored);
        new Catalog.News(rivals).write(out);
        context.transport.deliver(to.address(), out.toByteArray());
    }

    private void receiveKept(Peer from, ByteReader in) {
        task.wake();
        long id = in.fixed64();
        boolean stored = in.bool();
        replica.learn(Catalog.News.read(in));
        for (Commit commit : commits) {
            if (commit.entry.id() != id || !commit.asked.contains(from.name())) {
                continue;
            }
            if (stored) {
                commit.secondHolder = from;
            } else if (!commit.withSummaries) {
                commit.withSummaries = true;
                commit.askAt = context.now();
            }
        }
    }

    private long advanceAll() {
        if (commits.isEmpty()) {
            return Time.NEVER;
        }
        long due = Time.NEVER;
        for (Commit commit : List.copyOf(commits)) {
            due = Math.min(due, commit.over ? Time.NEVER : advance(commit));
        }
        commits.removeIf(commit -> commit.over);
        return due;
    }

    private long advance(Commit commit) {
        long age = context.time.since(commit.startedAt);
        List<Contact> peers = commit.secondHolder == null ? overlay.peers() : List.of();
        boolean copied = commit.secondHolder != null || (peers.isEmpty() && needsNoCopy(commit));
        if (!copied && context.now() >= commit.askAt) {
            commit.askAt = context.now() + NEXT_PEER_MILLIS;
            if (!peers.isEmpty()) {
                ask(commit, peers.get(commit.peersAsked++ % peers.size()));
            }
        }
        if (commit.storedHere && copied) {
            if (age < SETTLE_MILLIS && !isSettled(commit.entry)) {
                return commit.startedAt + SETTLE_MILLIS;
            }
            store.markConfirmed(commit.entry);
            commit.end(null);
        } else if (age >= GIVE_UP_MILLIS && !commit.storedHere) {
            commit.end("this agent's disk is not answering");
        } else if (age >= GIVE_UP_MILLIS) {
            commit.end(
                    peers.isEmpty()
                            ? "this agent is cut off from its peers, so only its own disk has it (`orrery forget` them if they are gone for good)"
                            : "no second agent has stored it");
        }
        return Math.min(commit.startedAt + GIVE_UP_MILLIS, copied ? Time.NEVER : commit.askAt);
    }

    /** For a host with no peer in reach. Asking again for what is there already changes nothing, so it still succeeds. */
    private boolean needsNoCopy(Commit commit) {
        Headcount hosts = overlay.headcount();
        return commit.alreadyConfirmed
                || (membership.joined() && hosts.alive() + hosts.failed() <= 1 + commit.revokedPeers);
    }

    private void ask(Commit commit, Contact peer) {
        Entry entry = commit.entry;
        ReplicatedMap<Entry> map = replica.catalog().map(entry.map());
        boolean permanent = entry.version().kind() == Version.Kind.PERMANENT;
        List<Entry> history = permanent ? List.of() : map.history(entry.name());
        List<Entry> summaries = permanent ? List.of() : map.history(ReplicatedMap.SUMMARY);
        List<Entry> sent = Stream.of(List.of(entry), history, commit.withSummaries ? summaries : List.<Entry>of())
                .flatMap(List::stream)
                .distinct()
                .toList();
        ByteWriter out = context.message(MessageType.KEEP);
        new Catalog.News(sent).write(out);
        out.list(commit.withSummaries ? List.<Entry>of() : summaries, (summary, to) -> to.fixed64(summary.id()));
        commit.asked.add(peer.name());
        context.transport.deliver(peer.address(), out.toByteArray());
    }

    private boolean isSettled(Entry entry) {
        if (!(entry instanceof Definition definition) || definition.query().source() != Query.Source.HOSTS) {
            return true;
        }
        StandingState standing = overlay.local(definition.queryId(), Names.ROOT);
        return standing == null || standing.isSettled(definition.query());
    }
}
