package dev.orrery.server.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.runtime.AgentRuntime;
import dev.orrery.base.MemoryBudget.Reservation;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class MetricsTest {
    private final String key = Agent.newKey();
    private final Agent agent = Agent.builder()
            .name("/a")
            .key(key)
            .set("cores", 4)
            .set("role", "w\"e\\b\n")
            .set("up", true)
            .start();
    private final Agent other = Agent.builder()
            .name("/b")
            .key(key)
            .set("cores", 8)
            .set("role", "")
            .join(agent.address())
            .start();

    @BeforeEach
    void meet() {
        await().until(() -> agent.stats().hosts() == 2);
    }

    @AfterEach
    void stop() {
        other.close();
        agent.close();
    }

    @Test
    void theAgentsPageCountsHostsPacketsAndResponses() {
        HttpTraffic traffic = new HttpTraffic();
        traffic.responded(401);
        traffic.responded(401);
        assertThat(AgentMetrics.of(agent, traffic))
                .contains("\norrery_joined 1\n", "\norrery_hosts_alive 2\n", "\norrery_hosts_failed 0\n")
                .contains("\norrery_http_responses_total{code=\"401\"} 2\n")
                .containsPattern("\norrery_gossip_sent_bytes_total [1-9]")
                .containsPattern("\norrery_gossip_received_packets_total [1-9]")
                .doesNotContain("certificate");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            cores, count(*) AS n FROM hosts GROUP BY cores | value{cores="4",column="n"} 1; value{cores="8",column="n"} 1
            name, up FROM hosts                            | value{name="/a",column="up"} 1; row_info{name="/b"} 1
            role FROM hosts WHERE up                       | row_info{role="w\\"e\\\\b\\n"} 1
            cores / 8 AS x FROM hosts                      | value{column="x"} 0.5; value{row="2",column="x"} 1.0
            'a' AS query, 'b' AS "1 2", 'c' AS "1-2" FROM hosts WHERE up | row_info{column_query="a",column_1_2="b",column_1_2_2="c"} 1
            min(cores) AS x, max(cores) AS x FROM hosts    | value{column="x"} 4; value{column="x_2"} 8
            """)
    void keysAndTextAreLabelsAndNoTwoSamplesAreAlike(String select, String expected) {
        agent.install("q", "SELECT " + select);
        await().until(() -> agent.get("q").hosts() == 2);
        List<String> lines = queryMetrics(agent, "/").lines().toList();
        assertThat(lines)
                .contains(
                        "orrery_query_up{query=\"q\"} 1",
                        "orrery_query_hosts{query=\"q\"} 2",
                        "orrery_query_missing{query=\"q\"} 0");
        assertThat(lines.stream()
                        .filter(line -> line.matches("orrery_query_(value|row_info).*"))
                        .map(line -> line.replaceAll("^orrery_query_|query=\"q\",", "")))
                .containsExactly(expected.split("; ", -1));
    }

    @Test
    void aQueryWithNoAnswerIsDownAndHasNoOtherSample() {
        agent.install("q", "SELECT count(*) FROM hosts");
        assertThat(queryMetrics(agent, "/nowhere").lines().filter(line -> !line.startsWith("#")))
                .containsExactly("orrery_query_up{query=\"q\"} 0");
    }

    private static String queryMetrics(Agent agent, String zone) {
        AgentRuntime runtime = AgentInternals.of(agent);
        try (Reservation held = runtime.memory.open()) {
            return QueryMetrics.of(agent, runtime.queryNames(), zone, held);
        }
    }
}
