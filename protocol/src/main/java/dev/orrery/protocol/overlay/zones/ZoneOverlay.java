package dev.orrery.protocol.overlay.zones;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.TurnStep;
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
import dev.orrery.protocol.overlay.zones.RowMerger.Source;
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

/** Builds the parts of the zone protocol, and hands each message to one. The package's comment tells how they fit. */
public final class ZoneOverlay implements Overlay {
    private static final int PEERS = 8;

    final NodeContext context;
    final CatalogReplica replica;
    final View view;

    private final ZoneTiming timing;
    private final Lifecycle lifecycle;
    private final LocalHealth health;
    private final GossipSender sender;
    private final Lag lag;
    private final Dissemination dissemination;
    private final LostHosts lostHosts;
    private final Issuer issuer;
    private final RowMerger merger;
    private final AntiEntropy antiEntropy;
    private final FailureDetector failureDetector;
    private final Reconnector reconnector;
    private final Reachability reachability;
    private final Preconnector preconnector;
    private final Joiner joiner;
    private final JoinHandler joinHandler;
    private final ZoneRouter router;
    private @Nullable Leave leave;

    public ZoneOverlay(NodeContext context, CatalogReplica replica, RequestHandlers handlers, PeerCache remembered) {
        this.context = context;
        this.replica = replica;
        timing = ZoneTiming.of(context.config.failureTimeoutMillis());
        lifecycle = new Lifecycle(context.scheduler);
        view = new View(context, lifecycle, !remembered.names().isEmpty());
        health = new LocalHealth(context.time, timing);
        sender = new GossipSender(context, timing, lifecycle, view, replica);
        dissemination = new Dissemination(context, timing, lifecycle, view, replica, health, sender.rows);
        lostHosts = new LostHosts(context, timing, view, dissemination);
        issuer = new Issuer(context, timing, lifecycle, view, replica, dissemination, sender, health, lostHosts);
        merger = new RowMerger(context, timing, lifecycle, view, dissemination, sender, lostHosts, issuer);
        lag = new Lag(context, timing, view);
        antiEntropy = new AntiEntropy(
                context,
                timing,
                lifecycle,
                view,
                replica,
                sender,
                new LargeChanges(context, timing, view, lag, sender.rows));
        failureDetector = new FailureDetector(context, timing, lifecycle, view, sender, dissemination, health);
        reconnector = new Reconnector(context, timing, lifecycle, view, sender, remembered.peers());
        reachability = new Reachability(context, lifecycle, view);
        joiner = new Joiner(context, timing, lifecycle, view, replica, reconnector, lostHosts, issuer, remembered);
        joinHandler = new JoinHandler(context, timing, view, replica);
        router = new ZoneRouter(context, timing, lifecycle, view, replica, handlers, dissemination);
        new TableMemory(context, lifecycle, view, replica.memory, sender);
        preconnector = new Preconnector(context, timing, lifecycle, view);
        Splitter splitter = new Splitter(context, view, replica, dissemination);
        lifecycle.whileMember(TurnStep.RESHAPE, splitter::reshape).wokenBy(view.headChanges);
        lifecycle.whileMember(TurnStep.RESHAPE, lostHosts::dropReturned).wokenBy(view.headChanges);
        lifecycle.changes.listen(view.answerChanges::fire);
        context.scheduler.onStall(this::stalled);
    }

    @Override
    public void receive(MessageType type, Peer from, ByteReader in) {
        if (leave != null) {
            receiveWhileLeaving(leave, type, from, in);
            return;
        }
        health.heard();
        switch (type) {
            case JOIN -> {
                joiner.askedToAdmit();
                joinHandler.receiveJoin(from, in, joined(), joiner.tableAgeMillis());
            }
            case ADMIT -> joiner.receiveAdmit(from, in, rows -> pulled(from, rows, Source.Pull.SNAPSHOT));
            case ASK, ASK_CHECK, ASK_CANCEL, TELL -> router.scatterGather.receive(type, from, in);
            default -> {
                if (joined()) {
                    receiveAsMember(type, from, in);
                } else if (type == MessageType.PING || type == MessageType.MEET) {
                    sender.acknowledge(from.address(), false);
                    joiner.pingedBy(from.address());
                }
            }
        }
    }

    private void receiveAsMember(MessageType type, Peer from, ByteReader in) {
        switch (type) {
            case PING, MEET -> {
                if (type == MessageType.PING) {
                    reachability.pinged(from);
                }
                if (antiEntropy.receivePing(from, in, type == MessageType.MEET)) {
                    inSyncWith(from);
                }
            }
            case ACK -> {
                failureDetector.receiveAck(from);
                if (in.bool()) {
                    inSyncWith(from);
                }
            }
            case PROBE -> failureDetector.receiveProbe(from, in);
            case VOUCH -> failureDetector.receiveIndirectAck(in);
            case PUSH -> receivePush(from, in);
            case LEAVE -> acknowledgeLeave(from, receiveLeave(from, in));
            case LEAVE_ACK -> {}
            case LAG -> lag.receive(from, in);
            case DIGEST -> antiEntropy.receiveDigest(from, in);
            case ROWS -> antiEntropy.receiveRows(from, in, rows -> pulled(from, rows, Source.Pull.GOSSIP));
            default -> throw new MalformedException("a " + type + " message has no meaning in a cluster of zones");
        }
    }

    /** A leaving host keeps its tables up to date, to know who is still there to tell. */
    private void receiveWhileLeaving(Leave leaving, MessageType type, Peer from, ByteReader in) {
        if (leaving.isOver()) {
            return;
        }
        health.heard();
        switch (type) {
            case PUSH, MEET, DIGEST -> receiveAsMember(type, from, in);
            case LEAVE -> {
                receiveLeave(from, in);
                leaving.answer(from);
            }
            case LEAVE_ACK -> leaving.receiveAcknowledgement(from, in);
            case ROWS -> antiEntropy.receiveRows(from, in, rows -> pulled(from, rows, Source.Pull.SNAPSHOT));
            default -> {}
        }
    }

    private void inSyncWith(Peer peer) {
        health.sawInSync();
        sender.rows.inSync(peer.address());
    }

    private RowMerger.Response pulled(Peer from, List<Update> rows, Source.Pull source) {
        health.sawInSync();
        return merger.accept(from, rows, source);
    }

    private void receivePush(Peer from, ByteReader in) {
        int fromDepth = in.upTo(Short.MAX_VALUE);
        Catalog.News news = Catalog.News.read(in);
        List<Update> updates = in.list(Update::read);
        replica.learn(news);
        news.entries().forEach(entry -> dissemination.relay(entry, fromDepth));
        RowMerger.Response response = merger.accept(from, updates, new Source.Push(fromDepth));
        if (response.wants.isEmpty()) {
            health.sawInSync();
        } else {
            antiEntropy.hurry(from);
        }
        sender.reply(from, response.corrections, response.wants);
    }

    /** Returns the leaving host's tombstone. */
    private Row receiveLeave(Peer from, ByteReader in) {
        int tableDepth = in.upTo(Short.MAX_VALUE);
        int rowDepth = in.upTo(Short.MAX_VALUE);
        if (!(Update.read(in) instanceof Update.Whole update)) {
            throw new MalformedException("a host that leaves must send a whole row");
        }
        Table table = view.tableFor(update.row().key());
        if (table != null) {
            // If its range or this host's has just dissolved, the leaver has not told every row of this table.
            boolean toldAll = tableDepth == table.scope.depth && rowDepth == table.own.depth;
            Source source = new Source.Push(table.scope.depth + (toldAll ? 1 : 0));
            sender.reply(from, merger.accept(from, List.of(update), source).corrections, List.of());
        }
        return update.row();
    }

    /** This host acknowledges for its whole row, so it passes the tombstone on first. */
    private void acknowledgeLeave(Peer from, Row tombstone) {
        dissemination.pushNow();
        Row held = view.find(tombstone.key());
        if (held != null && !held.isAlive()) {
            context.transport.send(
                    from.address(),
                    context.message(MessageType.LEAVE_ACK)
                            .fixed64(tombstone.lineage)
                            .toByteArray());
        }
    }

    /** This host was paused, or is short of CPU. After long enough it drops its tables, and joins again. */
    private void stalled(long lateMillis) {
        if (lateMillis <= timing.stallMillis() || lifecycle.leaving()) {
            return;
        }
        failureDetector.stalled(lateMillis);
        boolean outdated = lateMillis > Math.min(timing.rejoinMillis(), context.config.forgetAfterMillis() / 2);
        if (outdated && joined() && !view.isAlone()) {
            peers().forEach(peer -> reconnector.remember(peer.address()));
            PeerCache known = withSizes(List.of());
            view.clear();
            failureDetector.reset();
            joiner.restart(known);
        }
    }

    /** For {@link Convergence}, once it has filled the tables. */
    void assumeJoined() {
        view.tables().forEach(issuer::assumeIssued);
        view.tables().forEach(antiEntropy::stagger);
        reconnector.assumeJoined();
        preconnector.connectNow();
        health.heard();
        health.sawInSync();
        lifecycle.setJoined(true);
    }

    @Override
    public void seeds(List<Address> seeds) {
        reconnector.seeds(seeds);
        joiner.seedsChanged();
    }

    @Override
    public void reachedSelf(Address address) {
        reconnector.reachedSelf(address);
        joiner.reachedSelf();
    }

    @Override
    public void refused(Address by, Refusal reason) {
        joiner.refused(by, reason);
        if (reason.isFromKeyHolder() && joined()) {
            lostHosts.returnedUnreachable(by);
        }
        if (reconnector.seeds().contains(by)) {
            context.log.warn("refused", reason.explain(by));
        }
    }

    @Override
    public boolean joined() {
        return lifecycle.joined();
    }

    @Override
    public String problem() {
        return joiner.problem();
    }

    @Override
    public long currentAsOf() {
        return view.isAlone() ? context.now() : Math.min(health.inSyncAt(), lag.since());
    }

    @Override
    public Optional<String> unreachableReason() {
        return reachability.problem();
    }

    @Override
    public Map<Address, Long> stuckUpdates() {
        return sender.rows.stuck();
    }

    @Override
    public long detectionMillis() {
        return view.summary(view.root()).failureTimeoutMillis()
                + timing.towardAll(context).delayMillis();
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
        return Optional.of(view.summary(view.root()).issuer().name());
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
        Head whole = view.summary(view.root());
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
                                + view.lostBetween(view.root(), table).stream()
                                        .mapToLong(Row::failedHosts)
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
        return view.answerChanges;
    }

    @Override
    public void leave(Runnable done) {
        if (leave == null) {
            leave = new Leave(context, timing, view, sender, joined());
            lifecycle.beginLeaving();
        }
        leave.then(done);
    }
}
