package dev.orrery.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.api.Answer;
import dev.orrery.api.Consistency;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Staleness;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs the examples of docs/embedding.md, and checks that these are the ones that it shows. */
@Timeout(60)
class EmbeddingGuideTest {
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    private final PrintStream out = new PrintStream(printed, true, UTF_8);

    @Test
    void fiveLinesJoinSetQueryAndWatch() {
        String key = Agent.newKey();
        try (Agent founder = Agent.builder().key(key).set("role", "db").start()) {
            String seed = founder.address();
            try (Agent agent = Agent.builder().key(key).join(seed).start()) {
                agent.set("role", "web");
                out.println(agent.query("SELECT role, count(*) FROM hosts GROUP BY role ORDER BY role")
                        .rows());
                agent.install("size", "SELECT count(*) FROM hosts");
                agent.watch("size", answer -> out.println(answer.rows()));
                serveUntilStopped();
            }
        }
        // The watch may begin before the founder's state has come.
        assertThat(lines()).startsWith("[[db, 1], [web, 1]]").endsWith("[[2]]");
    }

    @Test
    void attributesAnswersAndListenersWorkAsShown() {
        try (Agent agent = Agent.builder().start()) {
            agent.set("queue_depth", 17);
            agent.set(Map.of("version", "2.4.1", "tags", List.of("ssd", "canary")));
            agent.store(Map.of("draining", true));
            assertThat(agent.attributes()).containsOnlyKeys("queue_depth", "version", "tags", "draining");

            agent.install("depth", "SELECT sum(queue_depth) AS total FROM hosts");
            Answer answer = agent.get("depth");
            if (answer.coverage().isComplete()) {
                Long total = (Long) answer.rows().get(0).get(0).toJava(); // null if no host has one
                out.println(total + " waiting on " + answer.hosts() + " hosts");
            }

            Subscription subscription = agent.watch("depth", new AnswerListener() {
                @Override
                public void changed(Answer answer) {
                    out.println(answer.rows());
                }

                @Override
                public void ended(OrreryException reason) {
                    out.println(reason.getMessage());
                }
            });
            await().until(() -> lines().size() == 2);
            agent.uninstall("depth");
            await().until(() -> lines().size() == 3);
            subscription.close();
        }
        assertThat(lines()).startsWith("17 waiting on 1 hosts", "[[17]]");
        assertThat(lines().get(2)).contains("depth");
    }

    @Test
    void parametersLevelsAndStalenessWorkAsShown() {
        try (Agent agent =
                Agent.builder().set("queue_depth", 17).set("cpu", 0.5).start()) {
            agent.install("depth", "SELECT sum(queue_depth) FROM hosts");
            agent.install("cpu", "SELECT cpu FROM hosts WHERE queue_depth = ?", 17);
            agent.set(
                    Map.of("cpu", 0.52),
                    Staleness.NONE.withTtl(Duration.ofSeconds(30)).withTolerance(0.1));
            Question deep = Question.of("SELECT count(*) FROM hosts WHERE queue_depth > ?", 10);
            out.println(agent.query(deep.inZone("/").withConsistency(Consistency.SNAPSHOT))
                    .rows());
            out.println(agent.get("depth", "/", Duration.ofSeconds(5)).rows());
            out.println(agent.get("cpu").rows());
            assertThat(agent.explain(deep).columns()).contains("pass", "bytes");
        }
        assertThat(lines()).containsExactly("[[1]]", "[[17]]", "[[0.5]]");
    }

    @Test
    void everyExampleInTheGuideIsInThisFile() throws IOException {
        String source = Files.readString(Path.of("src/test/java/dev/orrery/agent/EmbeddingGuideTest.java"));
        List<String> examples = Pattern.compile("(?s)```java\n(.*?)```")
                .matcher(Files.readString(Path.of("../docs/embedding.md")))
                .results()
                .map(example -> example.group(1).replaceAll("(?m)^import .*|\\s", ""))
                .toList();
        assertThat(examples).isNotEmpty();
        assertThat(source.replaceAll("\\s", "")).contains(examples);
    }

    private void serveUntilStopped() {
        await().until(() -> lines().contains("[[2]]"));
    }

    private List<String> lines() {
        return printed.toString(UTF_8).lines().toList();
    }
}
