package dev.orrery.protocol.mesh;

import dev.orrery.protocol.Member;
import dev.orrery.protocol.Names;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.support.Time;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The failed hosts: those in the ledger that a complete tree lacks, and those whose names a restart has lost. */
final class Absences {
    private final Station station;
    private final Ledger ledger;
    private final Runnable onForget;
    private int expected;
    private long expectedUntil = Time.NEVER;
    private @Nullable Tree counted;
    private long countedRevision;
    private int named;

    /** @param remembered how many hosts the mesh had when this one last ran */
    Absences(Station station, Ledger ledger, long remembered, Runnable onForget) {
        this.onForget = onForget;
        this.station = station;
        this.ledger = ledger;
        this.expected = (int) Math.min(remembered, Ledger.MAX_ENTRIES);
    }

    /** See {@link Census#expected}. */
    int expected() {
        expectedUntil = Math.min(expectedUntil, station.now() + station.config.forgetAfterMillis());
        if (expected > 1 && station.now() >= expectedUntil) {
            expected = Census.ALL_NAMED;
        }
        return expected;
    }

    /** When {@link #expected} changes by itself. */
    long dueAt() {
        return expected > 1 && expected != Census.ALL_NAMED ? expectedUntil : Time.NEVER;
    }

    /** At the leader, which also starts the time after which each failed host is forgotten. */
    @SuppressWarnings("ReferenceEquality")
    Census count(Tree tree, int expectedByAny) {
        if (tree != counted || ledger.revision() != countedRevision) {
            List<Ledger.Entry> absent = ledger.absentFrom(tree.hosts());
            absent.forEach(entry -> ledger.enter(entry.as(Ledger.Status.FAILED)));
            named = absent.size();
            counted = tree;
            countedRevision = ledger.revision();
        }
        expected = expectedByAny;
        int hosts = tree.hosts().size();
        return new Census(hosts, named + unnamed(), unnamed() == 0 && hosts > 1 ? Census.ALL_NAMED : expected);
    }

    void adopt(Census census) {
        expected = Math.max(expected, census.expected());
    }

    /** At the leader, the failed hosts of a scope. */
    List<Member> within(Scope scope, Tree tree) {
        List<Member> failed = new ArrayList<>();
        for (Ledger.Entry entry : ledger.absentFrom(tree.hosts())) {
            Contact host = entry.host();
            if (scope.covers(host.name())) {
                failed.add(new Member(host.name(), host.address().toString(), Member.Status.FAILED, 1));
            }
        }
        if (scope.equals(Scope.EVERYONE) && unnamed() > 0) {
            failed.add(new Member(scope.label(), "", Member.Status.FAILED, unnamed()));
        }
        return failed;
    }

    /** At the leader, forgets the failed host of a name and those below it. Returns whether there were any. */
    boolean forget(String name, Tree tree) {
        boolean any = name.equals(Names.ROOT) && unnamed() > 0;
        if (any) {
            expected = Census.ALL_NAMED;
            onForget.run();
        }
        for (Ledger.Entry entry : ledger.absentFrom(tree.hosts())) {
            if (entry.host().name().equals(name) || Names.isBelow(entry.host().name(), name)) {
                ledger.enter(entry.as(Ledger.Status.GONE));
                any = true;
            }
        }
        return any;
    }

    private int unnamed() {
        return expected == Census.ALL_NAMED
                ? 0
                : Math.max(0, expected - ledger.names().size());
    }
}
