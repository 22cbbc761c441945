package dev.orrery.protocol.overlay.zones;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.Step;
import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.NameSketch;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.PeerCache;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.RequestHandlers;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.protocol.overlay.StandingState;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Folds a cluster along its tree of zones, as Astrolabe does, with push added for speed.
 *
 * <p>{@link View} holds the tables. {@link Issuer} and {@link Splitter} write this host's rows, {@link Dissemination} pushes
 * them, {@link AntiEntropy} gossips, and {@link RowMerger} decides what to believe. {@link FailureDetector} finds the dead, {@link Joiner}
 * and {@link Reconnector} the living, and {@link ZoneRouter} runs one-off questions.
 */
public final class ZoneOverlay implements Overlay {
    /** A poll this late means that this host was paused or is short of CPU. */
    private static final long LATE_MILLIS = 30;

    /** After a stall this long its rows may be of hosts that everyone else has forgotten. */
    private static final long AMNESIA_MILLIS = 30_000;

    private static final long LEAVE_MILLIS = 1_000;
    private static final int PEERS = 8;

    final NodeContext context;
    final CatalogReplica replica;
    private final Signal changes = new Signal();
    final View view;

    private final LocalHealth health;
    private final Dissemination dissemination;
    private final Remnants remnants;
    private final RowMerger merger;
    private final AntiEntropy antiEntropy;
    private final Issuer issuer;
    private final Splitter splitter;
    private final FailureDetector failureDetector;
    private final Reconnector reconnector;
    private final Joiner joiner;
    private final JoinHandler joinHandler;
    private final ZoneRouter router;
    private long dueAt = Time.NEVER;
    private long settledCensus = -1;
    private long remnantsDueAt = Time.NEVER;
    private @Nullable Leave farewell;

    public ZoneOverlay(NodeContext context, CatalogReplica replica, RequestHandlers handlers, PeerCache remembered) {
        this.context = context;
        this.replica = replica;
        this.view = new View(context, changes, !remembered.names().isEmpty());
        this.health = new LocalHealth(context.time);
        this.dissemination = new Dissemination(context, view, replica, health);
        this.remnants = new Remnants(context, view, dissemination);
        this.merger = new RowMerger(context, view, dissemination, remnants);
        this.antiEntropy = new AntiEntropy(context, view, replica, merger, health);
        this.issuer = new Issuer(context, view, replica, dissemination, antiEntropy, health, remnants);
        this.splitter = new Splitter(context, view, replica, dissemination);
        this.failureDetector = new FailureDetector(context, view, antiEntropy, dissemination, health);
        this.reconnector = new Reconnector(context, view, antiEntropy, remembered.peers());
        this.joiner = new Joiner(context, view, replica, merger, reconnector, health, remnants, remembered);
        this.joinHandler = new JoinHandler(context, view, replica);
        this.router = new ZoneRouter(context, view, replica, handlers, dissemination, this::joined);
        context.scheduler.everyTurn(Step.FOLD, this::poll);
        context.scheduler.everyTurn(Step.STORE, this::poll);
    }

    @Override
    public void receive(MessageType type, Peer from, ByteReader in) {
        if (farewell != null) {
            receiveWhileLeaving(farewell, type, from, in);
            return;
        }
        noticeStall();
        health.heard();
        switch (type) {
            case JOIN -> {
                joiner.askedToAdmit();
                joinHandler.receiveJoin(from, in, joined(), joiner.unbrokenMillis());
            }
            case ADMIT -> joiner.receiveAdmit(from, in);
            case ASK -> router.scatterGather.receiveAsk(from, in);
            case TELL -> router.scatterGather.receiveTell(from, in);
            default -> {
                if (joined()) {
                    receiveAsMember(type, from, in);
                } else if (type == MessageType.PING || type == MessageType.MEET) {
                    antiEntropy.acknowledge(from.address(), false);
                }
            }
        }
    }

    private void receiveAsMember(MessageType type, Peer from, ByteReader in) {
        switch (type) {
            case PING, MEET -> antiEntropy.receivePing(from, in, type == MessageType.MEET);
            case ACK -> {
                failureDetector.receiveAck(from);
                if (in.bool()) {
                    health.confirmed();
                }
            }
            case PROBE -> failureDetector.receiveProbe(from, in);
            case VOUCH -> failureDetector.receiveVouch(in);
            case PUSH -> receivePush(from, in);
            case LEAVE -> receiveLeave(from, in);
            case LEAVE_ACK -> {}
            case DIGEST -> antiEntropy.receiveDigest(from, in);
            case ROWS -> antiEntropy.receiveRows(from, in, RowMerger.GOSSIP);
            default -> throw new MalformedException("a " + type + " message has no meaning in a cluster of zones");
        }
    }

    /** It keeps its tables up to date, to know who is still there to tell. */
    private void receiveWhileLeaving(Leave leaving, MessageType type, Peer from, ByteReader in) {
        if (leaving.isOver()) {
            return;
        }
        health.heard();
        switch (type) {
            case PUSH -> receivePush(from, in);
            case LEAVE -> {
                takeLeave(from, in);
                leaving.answer(from);
            }
            case LEAVE_ACK -> leaving.receiveAcknowledgement(from, in);
            case MEET -> antiEntropy.receivePing(from, in, true);
            case DIGEST -> antiEntropy.receiveDigest(from, in);
            case ROWS -> antiEntropy.receiveRows(from, in, new RowMerger.Source.Admission());
            default -> {}
        }
    }

    private void receiveLeave(Peer from, ByteReader in) {
        Row tombstone = takeLeave(from, in);
        // This host answers for its whole row, so it passes the news on before it says so.
        dissemination.drain();
        Row held = view.find(tombstone.key());
        if (held != null && !held.isAlive()) {
            context.transport.send(from.address(), Leave.acknowledgement(context, tombstone));
        }
    }

    private Row takeLeave(Peer from, ByteReader in) {
        int tableDepth = in.upTo(Short.MAX_VALUE);
        int rowDepth = in.upTo(Short.MAX_VALUE);
        if (!(Update.read(in) instanceof Update.Whole update)) {
            throw new MalformedException("a host that leaves must send a whole row");
        }
        Table table = view.tableFor(update.row().key());
        if (table != null) {
            // If its range or this host's has just dissolved, the leaver has not told every row of this table.
            boolean toldAll = tableDepth == table.scope.depth && rowDepth == table.own.depth;
            int fromDepth = table.scope.depth + (toldAll ? 1 : 0);
            antiEntropy.respond(
                    from,
                    merger.accept(from, List.of(update), new RowMerger.Source.Push(fromDepth)).corrections,
                    List.of());
        }
        return update.row();
    }

    private void receivePush(Peer from, ByteReader in) {
        int fromDepth = in.upTo(Short.MAX_VALUE);
        Catalog.News news = Catalog.News.read(in);
        List<Update> updates = in.list(Update::read);
        replica.learn(news);
        news.entries().forEach(entry -> dissemination.relay(entry, fromDepth));
        RowMerger.Response response = merger.accept(from, updates, new RowMerger.Source.Push(fromDepth));
        if (response.wants.isEmpty()) {
            health.confirmed();
        } else {
            antiEntropy.hurry();
        }
        antiEntropy.respond(from, response.corrections, response.wants);
    }

    private long poll() {
        if (farewell != null) {
            // What it was to pass on would be lost with it.
            dissemination.drain();
            return farewell.poll();
        }
        noticeStall();
        long due = Math.min(view.expire(this::expired), merger.poll());
        if (view.census() != settledCensus) {
            joiner.checkName();
        }
        if (!joined()) {
            due = Math.min(due, joiner.poll());
        }
        if (joined()) {
            due = Math.min(due, pollAsMember());
        }
        dueAt = Math.max(context.now(), due);
        return dueAt;
    }

    private long pollAsMember() {
        long due = failureDetector.poll();
        if (view.census() != settledCensus || context.now() >= remnantsDueAt) {
            splitter.poll();
            remnantsDueAt = remnants.settle();
            settledCensus = view.census();
        }
        due = Math.min(due, remnantsDueAt);
        due = Math.min(due, issuer.poll());
        due = Math.min(due, dissemination.poll());
        due = Math.min(due, antiEntropy.poll());
        due = Math.min(due, reconnector.poll());
        return Math.min(due, view.isAlone() ? context.now() + FailureDetector.HEARTBEAT_MILLIS : Time.NEVER);
    }

    /** For {@link Convergence}. */
    void assumeJoined() {
        joiner.assumeJoined();
        health.heard();
        health.confirmed();
    }

    private void noticeStall() {
        long lateMillis = context.time.since(dueAt);
        if (lateMillis <= LATE_MILLIS) {
            return;
        }
        dueAt = Time.NEVER;
        failureDetector.excuse(lateMillis);
        boolean outdated = lateMillis > Math.min(AMNESIA_MILLIS, context.config.forgetAfterMillis() / 2);
        if (outdated && joined() && !view.isAlone()) {
            peers().forEach(peer -> reconnector.remember(peer.address()));
            joiner.restart(withSizes(List.of()));
            view.clear();
        }
    }

    private void expired(Row tombstone) {
        if (tombstone.casualties() > 0 && tombstone.key().kind != Key.Kind.REMNANT) {
            reconnector.remember(tombstone.head().issuer().address());
        }
    }

    @Override
    public void seeds(List<Address> seeds) {
        reconnector.seeds(seeds);
        joiner.seedsChanged();
    }

    @Override
    public void reachedSelf(Address address) {
        reconnector.reachedSelf(address);
    }

    @Override
    public void refused(Address by, Refusal reason) {
        joiner.refused(by, reason);
        if (reason.isFromKeyHolder() && joined()) {
            failureDetector.foundUnreachable(by);
        }
        if (reconnector.seeds().contains(by)) {
            context.log.warn("refused", reason.explain(by));
        }
    }

    @Override
    public boolean joined() {
        return joiner.joined();
    }

    @Override
    public String problem() {
        return joiner.problem();
    }

    @Override
    public long currentAsOf() {
        return view.isAlone() ? context.now() : health.confirmedAt();
    }

    @Override
    public boolean reachesAllDirectly() {
        return true;
    }

    @Override
    public List<Contact> peers() {
        List<Contact> peers = new ArrayList<>();
        for (int i = view.tables().size() - 1; i >= 0; i--) {
            view.tables().get(i).others().stream()
                    .limit(PEERS / 2)
                    .forEach(row -> peers.add(row.head().issuer()));
        }
        return peers;
    }

    @Override
    public Optional<String> hub() {
        return Optional.of(view.summary(view.tables().get(0)).issuer().name());
    }

    @Override
    public @Nullable PeerCache peerCache() {
        if (!joined()) {
            return null;
        }
        Stream<Address> failed = view.tables().stream()
                .flatMap(table -> table.failed().stream().limit(PEERS / 2))
                .map(row -> row.head().issuer().address());
        List<Address> addresses = Stream.of(
                        peers().stream().map(Contact::address), failed, reconnector.remembered().stream())
                .flatMap(Function.identity())
                .distinct()
                .limit(4L * PEERS)
                .toList();
        return withSizes(addresses);
    }

    private PeerCache withSizes(List<Address> addresses) {
        Map<String, Long> sizes = new HashMap<>();
        Map<String, NameSketch> names = new HashMap<>();
        for (Table table : view.tables()) {
            if (table.scope.isNamed()) {
                Head head = view.summary(table);
                sizes.put(table.scope.path, Math.min(Integer.MAX_VALUE, head.hosts()));
                names.put(table.scope.path, head.names());
            }
        }
        return new PeerCache(
                context.self.name(), addresses, requireNonNull(sizes.remove(Names.ROOT)), sizes, names, List.of());
    }

    @Override
    public Headcount headcount() {
        Head whole = view.summary(view.tables().get(0));
        return new Headcount(whole.members(), whole.failed());
    }

    @Override
    public int rowsHeld() {
        return view.tables().stream().mapToInt(Table::size).sum();
    }

    @Override
    public void publish(Cells cells) {
        view.publish(cells);
    }

    @Override
    public void announce(Entry entry) {
        dissemination.relay(entry, 0);
    }

    @Override
    public @Nullable StandingState local(long queryId, String zone) {
        for (Table table : view.tables()) {
            if (table.scope.kind == Key.Kind.ZONE && table.scope.path.equals(zone)) {
                return new StandingState(
                        view.fold(table, queryId),
                        view.summary(table).failed()
                                + view.lostBetween(view.tables().get(0), table).stream()
                                        .mapToLong(Row::casualties)
                                        .sum());
            }
        }
        return null;
    }

    @Override
    public void ask(Scope scope, Request request, Consumer<Reply> done) {
        router.start(scope, request, done);
    }

    @Override
    public Signal changes() {
        return changes;
    }

    @Override
    public void leave(Runnable done) {
        if (farewell == null) {
            farewell = new Leave(context, view, antiEntropy, context.now() + LEAVE_MILLIS, joined());
        }
        farewell.then(done);
    }
}
