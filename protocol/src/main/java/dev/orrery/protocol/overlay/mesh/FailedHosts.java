package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.Member;
import dev.orrery.base.Names;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.KnownHost;
import dev.orrery.protocol.overlay.PeerCache;
import dev.orrery.protocol.overlay.Scope;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The hosts that a complete tree lacks: those in the ledger, which have failed or left, and those that a data directory
 * of format 1 counts without naming them.
 */
final class FailedHosts {
    private final NodeContext context;
    private final MemberList memberList;
    private final Runnable onForget;

    /** How many hosts the mesh had, while that is more than have names. */
    private int expected;

    private long expectedUntil = Time.NEVER;
    private @Nullable Tree counted;
    private long countedRevision;
    private int named;

    FailedHosts(NodeContext context, MemberList memberList, PeerCache remembered, Runnable onForget) {
        this.onForget = onForget;
        this.context = context;
        this.memberList = memberList;
        long withNames = remembered.meshHosts().stream()
                .filter(host -> host.status() == KnownHost.Status.MEMBER)
                .count();
        this.expected = remembered.hosts() > withNames ? (int) Math.min(remembered.hosts(), MemberList.MAX_ENTRIES) : 0;
    }

    /** How many failed hosts have no name. */
    int unnamed() {
        if (expected > 0) {
            expectedUntil = Math.min(expectedUntil, context.now() + context.config.forgetAfterMillis());
            expected = context.now() >= expectedUntil
                            || expected <= memberList.names().size()
                    ? 0
                    : expected;
        }
        return Math.max(0, expected - memberList.names().size());
    }

    /** When {@link #unnamed} changes by itself. */
    long dueAt() {
        return unnamed() > 0 ? expectedUntil : Time.NEVER;
    }

    /** At the leader, which also starts the time after which each failed host is forgotten. */
    @SuppressWarnings("ReferenceEquality")
    TreeSize count(Tree tree) {
        if (tree != counted || memberList.revision() != countedRevision) {
            List<MemberList.Entry> absent = memberList.absentFrom(tree.hosts());
            absent.forEach(entry -> memberList.enter(entry.as(MemberList.Status.FAILED)));
            named = absent.size();
            counted = tree;
            countedRevision = memberList.revision();
        }
        return new TreeSize(tree.hosts().size(), named + unnamed());
    }

    /** At the leader, the failed hosts of a scope. */
    List<Member> failed(Scope scope, Tree tree) {
        List<Member> failed =
                new ArrayList<>(members(memberList.absentFrom(tree.hosts()), scope, Member.Status.FAILED));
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
        List<MemberList.Entry> absent = new ArrayList<>(memberList.absentFrom(tree.hosts()));
        absent.addAll(left(tree));
        for (MemberList.Entry entry : absent) {
            if (entry.host().name().equals(name) || Names.isBelow(entry.host().name(), name)) {
                memberList.enter(entry.as(MemberList.Status.GONE));
                any = true;
            }
        }
        return any;
    }

    private List<MemberList.Entry> left(Tree tree) {
        return memberList
                .entries()
                .filter(entry -> entry.status() == MemberList.Status.LEFT
                        && !tree.hosts().contains(entry.host().name()))
                .toList();
    }

    private static List<Member> members(List<MemberList.Entry> entries, Scope scope, Member.Status status) {
        return entries.stream()
                .map(MemberList.Entry::host)
                .filter(host -> scope.covers(host.name()))
                .map(host -> new Member(host.name(), host.address().toString(), status, 1))
                .toList();
    }
}
