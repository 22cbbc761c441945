package dev.orrery.protocol.mesh;

import dev.orrery.protocol.Member;
import dev.orrery.protocol.fold.Cell;
import dev.orrery.protocol.fold.Cells;
import dev.orrery.protocol.fold.Child;
import dev.orrery.protocol.fold.Definition;
import dev.orrery.protocol.fold.Errand;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Folded;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Survey;
import dev.orrery.protocol.fold.Tally;
import dev.orrery.sql.SqlException;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** What this host contributes to each kind of errand, and how it merges what others do. */
final class Replies {
    private static final byte[] NOTHING = {};
    private static final int REPRESENTATIVES = 3;

    /**
     * @param own this host's reply
     * @param ofFailed what the leader says for a scope's failed hosts
     * @param enters whether a child's subtree may have something to say
     */
    record Plan(
            Supplier<Tally> own,
            Function<Tree, Tally> ofFailed,
            Function<List<byte[]>, byte[]> merge,
            BiPredicate<Tree, Tree.Branch> enters) {
        Plan(Supplier<Tally> own, Function<Tree, Tally> ofFailed, Function<List<byte[]>, byte[]> merge) {
            this(own, ofFailed, merge, (tree, child) -> true);
        }
    }

    private final Station station;
    private final Fabric.Client client;
    private final Folding folding;
    private final Absences absences;
    private final Neighborhood neighborhood;

    Replies(Station station, Fabric.Client client, Folding folding, Absences absences, Neighborhood neighborhood) {
        this.station = station;
        this.client = client;
        this.folding = folding;
        this.absences = absences;
        this.neighborhood = neighborhood;
    }

    /** Throws {@link MalformedException} if this host cannot run the errand. */
    Plan plan(Errand errand, Scope scope) {
        Function<Tree, Tally> countFailed = failed(scope, member -> NOTHING);
        if (errand instanceof Errand.Ask ask) {
            Survey survey = client.survey(ask.question());
            return new Plan(
                    () -> Tally.of(1, 0, survey.reply()),
                    countFailed,
                    survey::merge,
                    (tree, child) -> enters(survey, tree, child));
        }
        if (errand instanceof Errand.ReadStanding read) {
            Query query = query(read.queryId());
            Cell cell = Sides.ownCell(station, query, folding.own().get(read.queryId()));
            return new Plan(
                    () -> new Tally(cell.hosts(), 0, cell.missing(), cell.encodedState(query), ""),
                    countFailed,
                    states -> query.encode(
                            query.merge(states.stream().map(query::decode).toList())));
        }
        if (errand instanceof Errand.ListChildren list) {
            return new Plan(
                    () -> Tally.of(1, 0, encode(ownChild(scope, list.queryIds())::write)),
                    failed(scope, member -> encode(child(scope, member.name(), 0, member.hosts(), Cells.NONE)::write)),
                    this::mergeChildren);
        }
        if (errand instanceof Errand.ListMembers) {
            List<String> neighbors =
                    neighborhood.links().stream().map(Link::name).sorted().toList();
            Member self = new Member(
                    station.self.name(), station.self.address().toString(), Member.Status.ALIVE, 1, neighbors);
            return new Plan(
                    () -> Tally.of(1, 0, encode(self::write)),
                    tree -> Tally.merge(
                            List.of(
                                    failed(scope, member -> encode(member::write))
                                            .apply(tree),
                                    left(scope, tree)),
                            Tally::concatenate,
                            scope.label()),
                    Tally::concatenate);
        }
        String name = ((Errand.Forget) errand).name();
        return new Plan(
                () -> Tally.EMPTY,
                tree -> Tally.of(0, 0, absences.forget(name, tree) ? new byte[] {Fabric.FORGOTTEN} : NOTHING),
                Tally::concatenate);
    }

    /** Drops the children that have only failed hosts, which were carried so that the others could count theirs. */
    static Tally liveChildren(Tally tally) {
        ByteWriter out = new ByteWriter();
        try {
            tally.records(Child::read).stream()
                    .filter(child -> child.members() > 0)
                    .forEach(child -> child.write(out));
        } catch (MalformedException e) {
            // Whoever reads the tally next says so.
            return tally;
        }
        return new Tally(tally.hosts(), tally.failed(), tally.missing(), out.toByteArray(), tally.error());
    }

    /** Only the current tree's states are kept up to date. */
    private boolean enters(Survey survey, Tree tree, Tree.Branch child) {
        Folding.Whole whole = folding.whole();
        if (whole == null || !folding.isCurrent() || whole.tree().epoch() != tree.epoch()) {
            return true;
        }
        return survey.enters(
                id -> whole.sides().below(tree.children().indexOf(child)).get(id), child.hosts()::contains);
    }

    private Function<Tree, Tally> failed(Scope scope, Function<Member, byte[]> record) {
        return tree -> {
            List<Member> failed = absences.failed(scope, tree);
            return Tally.of(
                    0,
                    failed.stream().mapToLong(Member::hosts).sum(),
                    Tally.concatenate(failed.stream().map(record).toList()));
        };
    }

    private Tally left(Scope scope, Tree tree) {
        return Tally.of(0, 0, encode(out -> absences.left(scope, tree).forEach(member -> member.write(out))));
    }

    private Query query(long queryId) {
        Definition definition = client.catalog().active(queryId);
        try {
            if (definition != null) {
                return definition.query();
            }
        } catch (SqlException e) {
            throw new MalformedException("this host cannot run a query: " + e.getMessage());
        }
        throw new MalformedException("this host does not have the standing query that it was asked about");
    }

    private Child ownChild(Scope scope, List<Long> queryIds) {
        NavigableMap<Long, Cell> cells = folding.own().toMap();
        cells.keySet().retainAll(queryIds);
        return child(scope, station.self.name(), 1, 0, Cells.of(cells));
    }

    private static Child child(Scope scope, String host, long members, long failed, Cells cells) {
        int end = host.indexOf('/', scope.path().length() + 1);
        String name = end < 0 ? host : host.substring(0, end);
        return new Child(name, end < 0, members, failed, members > 0 ? List.of(host) : List.of(), cells);
    }

    private byte[] mergeChildren(List<byte[]> states) {
        Map<String, List<Child>> byName = new TreeMap<>();
        for (Child child : Tally.of(0, 0, Tally.concatenate(states)).records(Child::read)) {
            byName.computeIfAbsent(child.name() + (child.isHost() ? "" : "/"), unused -> new ArrayList<>(1))
                    .add(child);
        }
        ByteWriter out = new ByteWriter();
        byName.values().forEach(parts -> (parts.size() == 1 ? parts.get(0) : merge(parts)).write(out));
        return out.toByteArray();
    }

    private Child merge(List<Child> parts) {
        Child first = parts.get(0);
        List<Child> live = parts.stream().filter(part -> part.members() > 0).toList();
        String some = Scope.zone(first.name()).label();
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        live.forEach(part -> cells.putAll(part.cells().toMap()));
        cells.keySet().removeIf(id -> client.catalog().active(id) == null);
        cells.replaceAll((id, any) -> {
            Folded folded = new Folded();
            live.forEach(part -> folded.add(part.cells().get(id), some));
            return folded.build().toCell(query(id), some);
        });
        return new Child(
                first.name(),
                first.isHost(),
                parts.stream().mapToLong(Child::members).sum(),
                parts.stream().mapToLong(Child::failed).sum(),
                live.stream()
                        .flatMap(part -> part.representatives().stream())
                        .sorted()
                        .limit(REPRESENTATIVES)
                        .toList(),
                Cells.of(cells));
    }

    private static byte[] encode(Consumer<ByteWriter> writer) {
        ByteWriter out = new ByteWriter();
        writer.accept(out);
        return out.toByteArray();
    }
}
