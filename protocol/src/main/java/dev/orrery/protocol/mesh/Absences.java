package dev.orrery.protocol.mesh;

import dev.orrery.protocol.Member;
import dev.orrery.protocol.Names;
import dev.orrery.protocol.fold.Acquaintance;
import dev.orrery.protocol.fold.KnownHost;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.support.Time;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The hosts that a complete tree lacks: those in the ledger, which have failed or left, and those that a data directory
 * of format 1 counts without naming them.
 */
final class Absences {
    private final Station station;
    private final Ledger ledger;
    private final Runnable onForget;

    /** How many hosts the mesh had, while that is more than have names. */
    private int expected;

    private long expectedUntil = Time.NEVER;
    private @Nullable Tree counted;
    private long countedRevision;
    private int named;

    Absences(Station station, Ledger ledger, Acquaintance remembered, Runnable onForget) {
        this.onForget = onForget;
        this.station = station;
        this.ledger = ledger;
        long withNames = remembered.meshHosts().stream()
                .filter(host -> host.status() == KnownHost.Status.MEMBER)
                .count();
        this.expected = remembered.hosts() > withNames ? (int) Math.min(remembered.hosts(), Ledger.MAX_ENTRIES) : 0;
    }

    /** How many failed hosts have no name. */
    int unnamed() {
        if (expected > 0) {
            expectedUntil = Math.min(expectedUntil, station.now() + station.config.forgetAfterMillis());
            expected =
                    station.now() >= expectedUntil || expected <= ledger.names().size() ? 0 : expected;
        }
        return Math.max(0, expected - ledger.names().size());
    }

    /** When {@link #unnamed} changes by itself. */
    long dueAt() {
        return unnamed() > 0 ? expectedUntil : Time.NEVER;
    }

    /** At the leader, which also starts the time after which each failed host is forgotten. */
    @SuppressWarnings("ReferenceEquality")
    Census count(Tree tree) {
        if (tree != counted || ledger.revision() != countedRevision) {
            List<Ledger.Entry> absent = ledger.absentFrom(tree.hosts());
            absent.forEach(entry -> ledger.enter(entry.as(Ledger.Status.FAILED)));
            named = absent.size();
            counted = tree;
            countedRevision = ledger.revision();
        }
        return new Census(tree.hosts().size(), named + unnamed());
    }

    /** At the leader, the failed hosts of a scope. */
    List<Member> failed(Scope scope, Tree tree) {
        List<Member> failed = new ArrayList<>(members(ledger.absentFrom(tree.hosts()), scope, Member.Status.FAILED));
        if (scope.equals(Scope.EVERYONE) && unnamed() > 0) {
            failed.add(new Member(scope.label(), "", Member.Status.FAILED, unnamed()));
        }
        return failed;
    }

    /** At the leader, the hosts of a scope that have left. */
    List<Member> left(Scope scope, Tree tree) {
        return members(left(tree), scope, Member.Status.LEFT);
    }

    /** At the leader, forgets the absent host of a name and those below it. Returns whether there were any. */
    boolean forget(String name, Tree tree) {
        boolean any = name.equals(Names.ROOT) && unnamed() > 0;
        if (any) {
            expected = 0;
            onForget.run();
        }
        List<Ledger.Entry> absent = new ArrayList<>(ledger.absentFrom(tree.hosts()));
        absent.addAll(left(tree));
        for (Ledger.Entry entry : absent) {
            if (entry.host().name().equals(name) || Names.isBelow(entry.host().name(), name)) {
                ledger.enter(entry.as(Ledger.Status.GONE));
                any = true;
            }
        }
        return any;
    }

    private List<Ledger.Entry> left(Tree tree) {
        return ledger.entries()
                .filter(entry -> entry.status() == Ledger.Status.LEFT
                        && !tree.hosts().contains(entry.host().name()))
                .toList();
    }

    private static List<Member> members(List<Ledger.Entry> entries, Scope scope, Member.Status status) {
        return entries.stream()
                .map(Ledger.Entry::host)
                .filter(host -> scope.covers(host.name()))
                .map(host -> new Member(host.name(), host.address().toString(), status, 1))
                .toList();
    }
}
