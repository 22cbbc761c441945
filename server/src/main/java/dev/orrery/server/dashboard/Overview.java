package dev.orrery.server.dashboard;

import dev.orrery.agent.Agent;
import dev.orrery.api.AgentStats;
import dev.orrery.api.Connectivity;
import dev.orrery.api.Member;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Roster;
import dev.orrery.api.Value;
import dev.orrery.server.runtime.Release;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The data that the dashboard shows and that the public HTTP API does not provide. */
public final class Overview {
    private Overview() {}

    /** This agent's status. It uses only local state, so the page can poll it cheaply. */
    public static Value status(Agent agent, @Nullable FaultControls controls) {
        AgentStats stats = agent.stats();
        Map<String, @Nullable Object> status = new LinkedHashMap<>();
        status.put("name", agent.name());
        status.put("version", Release.current());
        status.put("hosts", stats.hosts());
        status.put("failed", stats.failed());
        status.put("age_ms", stats.ageMillis());
        status.put("problem", agent.problem().orElse(null));
        Connectivity connectivity = agent.connectivity();
        status.put("isolation", connectivity.isCutOff() ? connectivity.explanation() : null);
        status.put("leader", agent.isJoined() ? leader(agent) : null);
        if (controls != null) {
            status.put("demo", Map.of("killed", controls.killed(), "cut_off", controls.cutOff()));
        }
        return Value.of(status);
    }

    /** A mesh's hosts, and each link between two of them once, as a pair of their positions. It asks every host. */
    public static Value graph(Agent agent, String zone) {
        Roster roster = agent.members(zone);
        List<Member> members = roster.members();
        Map<String, Integer> positions = new HashMap<>();
        for (int i = 0; i < members.size(); i++) {
            positions.put(members.get(i).name(), i);
        }
        List<List<Integer>> links = new ArrayList<>();
        for (int from = 0; from < members.size(); from++) {
            for (String neighbor : members.get(from).neighbors()) {
                int to = positions.getOrDefault(neighbor, -1);
                if (to > from && members.get(to).status() == Member.Status.ALIVE) {
                    links.add(List.of(from, to));
                }
            }
        }
        List<List<Object>> hosts = members.stream()
                .map(member -> List.<Object>of(member.name(), member.status() == Member.Status.FAILED, member.hosts()))
                .toList();
        return Value.of(Map.of("hosts", hosts, "links", links, "missing", roster.missing()));
    }

    /** The mesh's leader, or null in a cluster of zones, which has none. */
    private static @Nullable String leader(Agent agent) {
        try {
            return agent.mesh().leader();
        } catch (OrreryException notAMesh) {
            return null;
        }
    }
}
