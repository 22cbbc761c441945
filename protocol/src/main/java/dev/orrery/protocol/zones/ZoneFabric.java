package dev.orrery.protocol.zones;

import static java.util.Objects.requireNonNull;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.fold.Acquaintance;
import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Cells;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.Entry;
import dev.orrery.protocol.fold.Errand;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Headcount;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.NameSketch;
import dev.orrery.protocol.fold.Standing;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Tally;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.link.Refusal;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.MalformedException;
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
 * <p>{@link View} holds the tables. {@link Issuer} and {@link Splitter} write this host's rows, {@link Spreader} pushes
 * them, {@link Repair} gossips, and {@link Intake} decides what to believe. {@link Watchdog} finds the dead, {@link Joiner}
 * and {@link Reunion} the living, and {@link Gather} runs one-off questions.
 */
public final class ZoneFabric implements Fabric {
    /** A poll this late means that this host was paused or is short of CPU. */
    private static final long LATE_MILLIS = 30;

    /** After a stall this long its rows may be of hosts that everyone else has forgotten. */
    private static final long AMNESIA_MILLIS = 30_000;

    private static final long LEAVE_MILLIS = 1_000;
    private static final int PEERS = 8;

    final Station station;
    final Client client;
    final View view;

    private final Hearing hearing;
    private final Spreader spreader;
    private final Remnants remnants;
    private final Intake intake;
    private final Repair repair;
    private final Issuer issuer;
    private final Splitter splitter;
    private final Watchdog watchdog;
    private final Reunion reunion;
    private final Joiner joiner;
    private final Doorman doorman;
    private final Gather gather;
    private long dueAt = Time.NEVER;
    private long settledCensus = -1;
    private long remnantsDueAt = Time.NEVER;
    private @Nullable Farewell farewell;

    public ZoneFabric(Station station, Client client, Acquaintance remembered) {
        this.station = station;
        this.client = client;
        this.view = new View(station, client::changed);
        this.hearing = new Hearing(station.time);
        this.spreader = new Spreader(station, view, client, hearing);
        this.remnants = new Remnants(station, view, spreader);
        this.intake = new Intake(station, view, spreader, remnants);
        this.repair = new Repair(station, view, client, intake, hearing);
        this.issuer = new Issuer(station, view, client, spreader, repair, hearing, remnants);
        this.splitter = new Splitter(station, view, client, spreader);
        this.watchdog = new Watchdog(station, view, repair, spreader, hearing);
        this.reunion = new Reunion(station, view, repair, remembered.peers());
        this.joiner = new Joiner(station, view, client, intake, reunion, hearing, remnants, remembered);
        this.doorman = new Doorman(station, view, client);
        this.gather = new Gather(station, view, client, spreader);
    }

    @Override
    public void receive(MessageType type, Peer from, ByteReader in) {
        if (farewell != null) {
            receiveWhileLeaving(farewell, type, from, in);
            return;
        }
        noticeStall();
        hearing.heard();
        switch (type) {
            case JOIN -> {
                joiner.askedToAdmit();
                doorman.receiveJoin(from, in, joined(), joiner.unbrokenMillis());
            }
            case ADMIT -> joiner.receiveAdmit(from, in);
            case ASK -> gather.receiveAsk(from, in, joined());
            case TELL -> gather.receiveTell(from, in);
            default -> {
                if (joined()) {
                    receiveAsMember(type, from, in);
                } else if (type == MessageType.PING || type == MessageType.MEET) {
                    repair.acknowledge(from.address(), false);
                }
            }
        }
    }

    private void receiveAsMember(MessageType type, Peer from, ByteReader in) {
        switch (type) {
            case PING, MEET -> repair.receivePing(from, in, type == MessageType.MEET);
            case ACK -> {
                watchdog.receiveAck(from);
                if (in.bool()) {
                    hearing.confirmed();
                }
            }
            case PROBE -> watchdog.receiveProbe(from, in);
            case VOUCH -> watchdog.receiveVouch(in);
            case PUSH -> receivePush(from, in);
            case LEAVE -> receiveLeave(from, in);
            case LEAVE_ACK -> {}
            case DIGEST -> repair.receiveDigest(from, in);
            case ROWS -> repair.receiveRows(from, in, Intake.GOSSIP);
            default -> throw new MalformedException("a " + type + " message has no meaning in a cluster of zones");
        }
    }

    /** It keeps its tables up to date, to know who is still there to tell. */
    private void receiveWhileLeaving(Farewell leaving, MessageType type, Peer from, ByteReader in) {
        if (leaving.isOver()) {
            return;
        }
        hearing.heard();
        switch (type) {
            case PUSH -> receivePush(from, in);
            case LEAVE -> {
                takeLeave(from, in);
                leaving.answer(from);
            }
            case LEAVE_ACK -> leaving.receiveAcknowledgement(from, in);
            case MEET -> repair.receivePing(from, in, true);
            case DIGEST -> repair.receiveDigest(from, in);
            case ROWS -> repair.receiveRows(from, in, new Intake.Source.Admission());
            default -> {}
        }
    }

    private void receiveLeave(Peer from, ByteReader in) {
        Row tombstone = takeLeave(from, in);
        // This host answers for its whole row, so it passes the news on before it says so.
        spreader.drain();
        Row held = view.find(tombstone.key());
        if (held != null && !held.isAlive()) {
            station.transport.send(from.address(), Farewell.acknowledgement(station, tombstone));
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
            repair.respond(
                    from,
                    intake.accept(from, List.of(update), new Intake.Source.Push(fromDepth)).corrections,
                    List.of());
        }
        return update.row();
    }

    private void receivePush(Peer from, ByteReader in) {
        int fromDepth = in.upTo(Short.MAX_VALUE);
        Catalog.News news = Catalog.News.read(in);
        List<Update> updates = in.list(Update::read);
        client.learn(news);
        news.entries().forEach(entry -> spreader.relay(entry, fromDepth));
        Intake.Response response = intake.accept(from, updates, new Intake.Source.Push(fromDepth));
        if (response.wants.isEmpty()) {
            hearing.confirmed();
        } else {
            repair.hurry();
        }
        repair.respond(from, response.corrections, response.wants);
    }

    @Override
    public long poll() {
        if (farewell != null) {
            // What it was to pass on would be lost with it.
            spreader.drain();
            return Math.min(farewell.poll(), gather.poll());
        }
        noticeStall();
        long due = Math.min(view.expire(this::expired), intake.poll());
        if (view.census() != settledCensus) {
            joiner.checkName();
        }
        if (!joined()) {
            due = Math.min(due, joiner.poll());
        }
        if (joined()) {
            due = Math.min(due, pollAsMember());
        }
        dueAt = Math.max(station.now(), Math.min(due, gather.poll()));
        return dueAt;
    }

    private long pollAsMember() {
        long due = watchdog.poll();
        if (view.census() != settledCensus || station.now() >= remnantsDueAt) {
            splitter.poll();
            remnantsDueAt = remnants.settle();
            settledCensus = view.census();
        }
        due = Math.min(due, remnantsDueAt);
        due = Math.min(due, issuer.poll());
        due = Math.min(due, spreader.poll());
        due = Math.min(due, repair.poll());
        due = Math.min(due, reunion.poll());
        return Math.min(due, view.isAlone() ? station.now() + Watchdog.HEARTBEAT_MILLIS : Time.NEVER);
    }

    /** For {@link Convergence}. */
    void assumeJoined() {
        joiner.assumeJoined();
        hearing.heard();
        hearing.confirmed();
    }

    private void noticeStall() {
        long lateMillis = station.time.since(dueAt);
        if (lateMillis <= LATE_MILLIS) {
            return;
        }
        dueAt = Time.NEVER;
        watchdog.excuse(lateMillis);
        boolean outdated = lateMillis > Math.min(AMNESIA_MILLIS, station.config.forgetAfterMillis() / 2);
        if (outdated && joined() && !view.isAlone()) {
            peers().forEach(peer -> reunion.remember(peer.address()));
            joiner.restart(withSizes(List.of()));
            view.clear();
        }
    }

    private void expired(Row tombstone) {
        if (tombstone.casualties() > 0 && tombstone.key().kind != Key.Kind.REMNANT) {
            reunion.remember(tombstone.head().issuer().address());
        }
    }

    @Override
    public void seeds(List<Address> seeds) {
        reunion.seeds(seeds);
        joiner.seedsChanged();
    }

    @Override
    public void reachedSelf(Address address) {
        reunion.reachedSelf(address);
    }

    @Override
    public void refused(Address by, Refusal reason) {
        joiner.refused(by, reason);
        if (reason.isFromKeyHolder() && joined()) {
            watchdog.foundUnreachable(by);
        }
        if (reunion.seeds().contains(by)) {
            station.log.warn("refused", reason.explain(by));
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
        return view.isAlone() ? station.now() : hearing.confirmedAt();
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
    public @Nullable Acquaintance acquaintance() {
        if (!joined()) {
            return null;
        }
        Stream<Address> failed = view.tables().stream()
                .flatMap(table -> table.failed().stream().limit(PEERS / 2))
                .map(row -> row.head().issuer().address());
        List<Address> addresses = Stream.of(
                        peers().stream().map(Contact::address), failed, reunion.remembered().stream())
                .flatMap(Function.identity())
                .distinct()
                .limit(4L * PEERS)
                .toList();
        return withSizes(addresses);
    }

    private Acquaintance withSizes(List<Address> addresses) {
        Map<String, Long> sizes = new HashMap<>();
        Map<String, NameSketch> names = new HashMap<>();
        for (Table table : view.tables()) {
            if (table.scope.isNamed()) {
                Head head = view.summary(table);
                sizes.put(table.scope.path, Math.min(Integer.MAX_VALUE, head.hosts()));
                names.put(table.scope.path, head.names());
            }
        }
        return new Acquaintance(
                station.self.name(), addresses, requireNonNull(sizes.remove(Names.ROOT)), sizes, names, List.of());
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
        spreader.relay(entry, 0);
    }

    @Override
    public @Nullable Standing local(long queryId, String zone) {
        for (Table table : view.tables()) {
            if (table.scope.kind == Key.Kind.ZONE && table.scope.path.equals(zone)) {
                return new Standing(
                        view.fold(table, queryId), view.summary(table).failed());
            }
        }
        return null;
    }

    @Override
    public void remote(long queryId, String zone, Consumer<Tally> done) {
        gather.start(Key.zone(zone), new Errand.ReadStanding(queryId), ASK_MILLIS, done);
    }

    @Override
    public void surveyZone(String zone, byte[] question, Consumer<Tally> done) {
        gather.start(Key.zone(zone), new Errand.Ask(question), ASK_MILLIS, done);
    }

    @Override
    public void surveyHost(String host, byte[] question, Consumer<Tally> done) {
        gather.start(Key.host(host), new Errand.Ask(question), ASK_MILLIS, done);
    }

    @Override
    public void members(String zone, Consumer<Tally> done) {
        gather.start(Key.zone(zone), new Errand.ListMembers(), ASK_MILLIS, done);
    }

    @Override
    public void children(String zone, List<Long> queryIds, Consumer<Tally> done) {
        gather.start(Key.zone(zone), new Errand.ListChildren(queryIds), ASK_MILLIS, done);
    }

    @Override
    public void forget(String name, Consumer<Tally> done) {
        gather.start(Key.zone(Names.parent(name)), new Errand.Forget(name), ASK_MILLIS, done);
    }

    @Override
    public void leave(Runnable done) {
        if (farewell == null) {
            farewell = new Farewell(station, view, repair, station.now() + LEAVE_MILLIS, joined());
        }
        farewell.then(done);
    }
}
