package dev.orrery.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import java.util.ArrayList;
import java.util.List;

/** Agents on loopback that share a key, closed together. */
final class Cluster implements AutoCloseable {
    final String key = Agent.newKey();
    private final List<Agent> agents = new ArrayList<>();

    /** Joins through the first agent, or is the first. */
    Agent add(String name) {
        AgentBuilder builder = Agent.builder().name(name).key(key);
        Agent agent =
                start(agents.isEmpty() ? builder : builder.join(agents.get(0).address()));
        awaitHosts(agents.size());
        return agent;
    }

    Agent start(AgentBuilder builder) {
        Agent agent = builder.start();
        agents.add(agent);
        return agent;
    }

    void awaitHosts(int count) {
        for (Agent agent : agents) {
            await().ignoreExceptions()
                    .until(() -> agent.query("SELECT count(*) FROM hosts").hosts() == count);
        }
    }

    static Object cell(Answer answer) {
        return answer.rows().get(0).get(0).toJava();
    }

    static void assertRefused(Runnable action, OrreryException.Kind kind, String... words) {
        assertThatThrownBy(action::run)
                .isInstanceOfSatisfying(
                        OrreryException.class, e -> assertThat(e.kind()).isEqualTo(kind))
                .hasMessageContainingAll(words)
                .hasMessageNotContaining("\n");
    }

    @Override
    public void close() {
        agents.forEach(Agent::close);
    }
}
