package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.Member;
import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.KnownHost.Status;
import dev.orrery.protocol.overlay.PeerCache;
import dev.orrery.protocol.overlay.Scope;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Counts, lists and forgets the hosts that a complete tree lacks. Counts are for the leader, whose tree has every host. Most
 * such hosts are in the member list, but a data directory of format 1 has only a count, so some may be unnamed.
 */
final class FailedHosts {
    /** Fires when the count may have changed. */
    final Signal changes = new Signal();

    private final MemberList members;

    /** How many hosts the mesh had, while that is more than the member list names; otherwise 0. */
    private int expected;

    /** The tree that {@link #named} was counted for; null if the member list has changed since. */
    private @Nullable Tree counted;

    private int named;

    FailedHosts(NodeContext context, MemberList members, PeerCache remembered) {
        this.members = members;
        long withNames = remembered.meshHosts().stream()
                .filter(host -> host.status().isMember())
                .count();
        if (remembered.hosts() > withNames) {
            expected = (int) Math.min(remembered.hosts(), MemberList.MAX_ENTRIES);
            context.scheduler.soon(
                    () -> context.scheduler.after(context.config.forgetAfterMillis(), this::forgetUnnamed));
        }
        members.changes.listen(() -> {
            counted = null;
            expected = unnamed() > 0 ? expected : 0;
            changes.fire();
        });
    }

    /** How many failed hosts have no name. */
    int unnamed() {
        return Math.max(0, expected - members.names().size());
    }

    /** Also marks the absent members as failed, which starts the time after which they are forgotten. */
    @SuppressWarnings("ReferenceEquality")
    Headcount count(Tree tree) {
        if (tree != counted) {
            List<MemberList.Entry> absent = members.absentFrom(tree.hosts());
            absent.forEach(entry -> members.put(entry.as(Status.FAILED)));
            named = absent.size();
            counted = tree;
        }
        assert addsUp(tree) : "each member is either in the tree or counted as failed";
        return new Headcount(tree.hosts().size(), named + unnamed());
    }

    List<Member> failed(Scope scope, Tree tree) {
        List<Member> failed = new ArrayList<>(within(scope, members.absentFrom(tree.hosts()), Member.Status.FAILED));
        if (scope.equals(Scope.EVERYONE) && unnamed() > 0) {
            failed.add(new Member(scope.label(), "", Member.Status.FAILED, unnamed()));
        }
        return failed;
    }

    /** For any host of a tree: the names in a scope that are not below it. If there are none, a host may still be unnamed. */
    List<String> outside(Scope scope, Tree tree) {
        List<String> names = members.absentFrom(tree.hosts()).stream()
                .map(entry -> entry.host().name())
                .filter(scope::covers)
                .toList();
        return names.isEmpty() ? List.of(scope.label()) : names;
    }

    List<Member> left(Scope scope, Tree tree) {
        return within(scope, left(tree), Member.Status.LEFT);
    }

    /** Forgets the absent host of a name, and those below that name. Returns whether there were any. */
    boolean forget(String name, Tree tree) {
        boolean any = name.equals(Names.ROOT) && unnamed() > 0;
        if (any) {
            forgetUnnamed();
        }
        List<MemberList.Entry> absent = new ArrayList<>(members.absentFrom(tree.hosts()));
        absent.addAll(left(tree));
        for (MemberList.Entry entry : absent) {
            if (entry.host().name().equals(name) || Names.isBelow(entry.host().name(), name)) {
                members.put(entry.as(Status.FORGOTTEN));
                any = true;
            }
        }
        return any;
    }

    private void forgetUnnamed() {
        expected = 0;
        changes.fire();
    }

    private boolean addsUp(Tree tree) {
        long inTree = tree.hosts().stream().filter(this::isMember).count();
        return inTree + named == members.names().stream().filter(this::isMember).count();
    }

    private boolean isMember(String name) {
        return members.entry(name) != null && !members.hasDeparted(name);
    }

    private List<MemberList.Entry> left(Tree tree) {
        return members.entries()
                .filter(entry -> entry.status() == Status.LEFT
                        && !tree.hosts().contains(entry.host().name()))
                .toList();
    }

    private static List<Member> within(Scope scope, List<MemberList.Entry> entries, Member.Status status) {
        return entries.stream()
                .map(MemberList.Entry::host)
                .filter(host -> scope.covers(host.name()))
                .map(host -> new Member(host.name(), host.address().toString(), status, 1))
                .toList();
    }
}
