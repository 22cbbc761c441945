package dev.orrery.daemon.services;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.api.AgentStats;
import dev.orrery.api.Connectivity;
import dev.orrery.api.Member;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Roster;
import dev.orrery.base.Names;
import dev.orrery.daemon.text.SafeText;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Runs commands when hosts join, leave or fail. No agent stores the names of the whole fleet, so this polls the host
 * counts in the local tables, which costs no traffic, and asks for the names when a count changes. While the agent is
 * cut off, only the cut-off hook runs.
 *
 * @param join a command, or empty for none; so are the others
 */
public record MemberHooks(String zone, String join, String leave, String fail, String cutOff) implements Service {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(250);
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    /**
     * The roster is also fetched this often, since one host can replace another between two polls and leave the counts
     * unchanged.
     */
    private static final int POLLS_PER_ROSTER = 120;

    @Override
    public Running start(Agent agent, Map<String, String> variables) {
        return new PeriodicTask("following the members", POLL_INTERVAL, new Follower(this, agent, variables))::stop;
    }

    private static final class Follower implements PeriodicTask.Task {
        private final MemberHooks hooks;
        private final Agent agent;
        private final Map<String, String> variables;
        private final MemberChanges changes = new MemberChanges();
        private List<Object> counts = List.of();
        private Connectivity connectivity = Connectivity.CONNECTED;
        private int polls;

        Follower(MemberHooks hooks, Agent agent, Map<String, String> variables) {
            this.hooks = hooks;
            this.agent = agent;
            this.variables = variables;
        }

        @Override
        public void run() throws InterruptedException {
            if (!agent.isJoined()) {
                return;
            }
            AgentStats stats = agent.stats();
            List<Object> now = List.of(stats.hosts(), stats.failed(), agent.connectivity());
            polls++;
            if (now.equals(counts) && changes.isSettled() && polls < POLLS_PER_ROSTER) {
                return;
            }
            if (AgentInternals.of(agent).confirmConnectivity() == Connectivity.CHECKING
                    && connectivity == Connectivity.CHECKING) {
                return;
            }
            Roster roster = roster();
            // Checked after fetching the roster, so that it reflects every failure that the roster shows.

            connectivity = AgentInternals.of(agent).confirmConnectivity();
            boolean newlyCutOff = changes.isNewlyCutOff(connectivity);
            if (connectivity == Connectivity.CHECKING) {
                counts = List.of();
                return;
            }
            counts = now;
            polls = 0;
            if (connectivity.isCutOff()) {
                changes.suspend(roster);
                if (newlyCutOff) {
                    execute(
                            "cut-off",
                            hooks.cutOff(),
                            List.of(new Member(agent.name(), agent.address(), Member.Status.ALIVE, 1)));
                }
                return;
            }
            for (Map.Entry<MemberChanges.Event, List<Member>> event :
                    changes.advance(roster).entrySet()) {
                handle(event.getKey(), event.getValue());
            }
        }

        private Roster roster() {
            try {
                return agent.members(hooks.zone());
            } catch (OrreryException e) {
                if (e.kind() != OrreryException.Kind.NOT_FOUND) {
                    throw e;
                }
                // The zone no longer exists: either all its hosts left, or an enclosing zone failed entirely.
                return failuresAbove(hooks.zone());
            }
        }

        private Roster failuresAbove(String zone) {
            try {
                Roster wider = agent.members(Names.parent(zone));
                return new Roster(
                        wider.members().stream()
                                .filter(member -> member.status() == Member.Status.FAILED)
                                .toList(),
                        wider.missing());
            } catch (OrreryException e) {
                if (e.kind() != OrreryException.Kind.NOT_FOUND || zone.equals(Names.ROOT)) {
                    throw e;
                }
                return failuresAbove(Names.parent(zone));
            }
        }

        private void handle(MemberChanges.Event event, List<Member> members) throws InterruptedException {
            String name = event.name().toLowerCase(Locale.ROOT);
            String command = switch (event) {
                case JOIN -> hooks.join();
                case LEAVE -> hooks.leave();
                case FAIL -> hooks.fail();
            };
            execute(name, command, members);
        }

        private void execute(String name, String command, List<Member> members) throws InterruptedException {
            if (command.isEmpty()) {
                return;
            }
            String lines = members.stream()
                    .map(member -> member.name() + "\t" + SafeText.line(member.address()) + "\n")
                    .collect(Collectors.joining());
            try {
                new ShellCommand(command, variables).with("ORRERY_EVENT", name).run(lines.getBytes(UTF_8), TIMEOUT);
            } catch (IOException e) {
                PeriodicTask.warn("--on-" + name + " failed: " + e.getMessage());
            }
        }
    }
}
