package dev.orrery.daemon.services;

import dev.orrery.api.Connectivity;
import dev.orrery.api.Member;
import dev.orrery.api.Roster;
import dev.orrery.base.Names;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Works out who joined, left and failed, from one roster to the next. */
final class MemberChanges {
    enum Event {
        FAIL,
        LEAVE,
        JOIN
    }

    private final Map<String, Member> alive = new TreeMap<>();

    /** The failed entries of the last roster, with their counts of hosts. */
    private Map<String, Long> failedBefore = Map.of();

    /**
     * Hosts that the previous roster lacked. A host counts as having left only when two rosters lack it, since a
     * failure can be listed a moment after its host disappears.
     */
    private Set<String> absent = Set.of();

    /**
     * Hosts that disappeared while this agent was cut off. Unless they return or are known to have left, they are
     * reported as failed, even if the cluster has since forgotten them.
     */
    private final Set<String> lostWhileCutOff = new HashSet<>();

    private boolean settled;
    private boolean reportedCutOff;

    /**
     * Records the agent's status, and returns whether it is cut off for the first time since it was last connected. While
     * hosts are being evicted, the status can go back and forth between checking and cut off.
     */
    boolean isNewlyCutOff(Connectivity status) {
        boolean first = status == Connectivity.CUT_OFF && !reportedCutOff;
        reportedCutOff = first || (reportedCutOff && status != Connectivity.CONNECTED);
        return first;
    }

    /**
     * Records a roster taken while this agent was cut off. It produces no events, since the absent hosts may be fine.
     */
    void suspend(Roster roster) {
        lostWhileCutOff.addAll(alive.keySet());
        roster.members().stream()
                .filter(member -> member.status() == Member.Status.ALIVE)
                .forEach(member -> lostWhileCutOff.remove(member.name()));
        settled = true;
    }

    Map<Event, List<Member>> advance(Roster roster) {
        Map<Event, List<Member>> events = new EnumMap<>(Event.class);
        Set<String> present = new HashSet<>();
        Map<String, Long> failed = new HashMap<>();
        for (Member member : roster.members()) {
            if (member.status() == Member.Status.FAILED) {
                failed.merge(member.name(), member.hosts(), Long::sum);
            } else if (present.add(member.name()) && arrives(member)) {
                events.computeIfAbsent(Event.JOIN, event -> new ArrayList<>()).add(member);
            }
        }
        lostWhileCutOff.removeAll(present);
        roster.left().forEach(member -> lostWhileCutOff.remove(member.name()));
        Set<String> unheard = new HashSet<>(roster.missing());
        Set<String> absentNow = new HashSet<>();
        for (Member member : List.copyOf(alive.values())) {
            String name = member.name();
            if (present.contains(name)) {
                continue;
            }
            boolean hasFailed = failed.containsKey(name)
                    || covering(name)
                            .anyMatch(entry -> failed.getOrDefault(entry, 0L) > failedBefore.getOrDefault(entry, 0L));
            if (!hasFailed && covering(name).anyMatch(unheard::contains)) {
                continue;
            }
            if (hasFailed || absent.contains(name)) {
                hasFailed |= lostWhileCutOff.remove(name);
                alive.remove(name);
                events.computeIfAbsent(hasFailed ? Event.FAIL : Event.LEAVE, event -> new ArrayList<>())
                        .add(member);
            } else {
                absentNow.add(name);
            }
        }
        absent = absentNow;
        failedBefore = failed;
        settled = absent.isEmpty() && unheard.isEmpty();
        return events;
    }

    /** Whether the last roster was conclusive. If not, another is needed soon. */
    boolean isSettled() {
        return settled;
    }

    /**
     * Records a live host, and returns whether it is new or has a new address. A change to its links in a mesh does not
     * count.
     */
    private boolean arrives(Member member) {
        Member before = alive.put(member.name(), member);
        return before == null || !before.address().equals(member.address());
    }

    /**
     * The names that can stand for a host in a roster: its own, each enclosing zone, and {@code ZONE/*} for each of
     * those.
     */
    private static Stream<String> covering(String host) {
        Stream<String> zones = Stream.iterate(host, path -> !path.equals(Names.ROOT), Names::parent)
                .map(Names::parent);
        return Stream.concat(Stream.of(host), zones.flatMap(zone -> Stream.of(zone, Names.child(zone, "*"))));
    }
}
