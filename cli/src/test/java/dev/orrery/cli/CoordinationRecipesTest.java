package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs the recipes of docs/coordination.md, on the hosts that it lists, and then what they leave out. */
@Timeout(120)
class CoordinationRecipesTest {
    private static final Pattern HOST = Pattern.compile("(?m)^\\| `(/\\w+/(\\w+))` \\| `(.*)` \\|$");
    private static final Pattern STEP = Pattern.compile("(?m)^(\\w+)\\$ (.*)\n((?:(?!\\w+\\$ |```).*\n)*)");
    private static final Pattern WORD = Pattern.compile("\"([^\"]*)\"|'([^']*)'|(\\S+)");
    private static final Map<String, Background> AGENTS = new LinkedHashMap<>();

    @TempDir
    static Path directory;

    private static String guide;

    @BeforeAll
    static void start() throws IOException {
        guide = Files.readString(Path.of("../docs/coordination.md"));
        List<String> shared = new ArrayList<>(List.of(
                "--key-file=" + Files.writeString(directory.resolve("key"), Agent.newKey()),
                "--handler=fail=echo $ORRERY_CALLER broke it >&2; exit 7",
                "--handler=hang=sleep 600 & echo $! > " + directory.resolve("pid") + "; wait"));
        for (Matcher host = HOST.matcher(guide); host.find(); ) {
            Stream<String> options =
                    Stream.concat(words("--name " + host.group(1) + " " + host.group(3)), shared.stream());
            Background agent = Background.agent(directory.resolve(host.group(2)), options.toArray(String[]::new));
            AGENTS.put(host.group(2), agent);
            shared.add("--join=" + agent.address());
        }
        for (String host : AGENTS.keySet()) {
            await().until(() -> run(host, "members --min-hosts 3").status() == 0);
        }
    }

    @AfterAll
    static void stop() throws InterruptedException {
        for (Background agent : AGENTS.values()) {
            agent.stop();
        }
    }

    private static Stream<String> words(String line) {
        return WORD.matcher(line)
                .results()
                .map(word -> word.group(3) != null
                        ? word.group(3)
                        : word.group().substring(1, word.group().length() - 1));
    }

    private static Run run(String host, String line) {
        return run(host, line, "");
    }

    private static Run run(String host, String line, String input) {
        return Run.with(
                Map.of("ORRERY_DATA_DIR", directory.resolve(host).toString()),
                input,
                words(line).toArray(String[]::new));
    }

    private static Background background(String host, String line) {
        return new Background(directory.resolve(host), words(line).toArray(String[]::new));
    }

    @Test
    void everyRecipePrintsWhatTheGuideShows() throws Exception {
        Map<String, Background> jobs = new HashMap<>();
        int steps = 0;
        for (Matcher step = STEP.matcher(guide); step.find(); steps++) {
            String host = step.group(1);
            String line = step.group(2).replaceFirst("^orrery ", "");
            String shown = step.group(3);
            if (line.endsWith(" &")) {
                Background job = background(host, line.substring(0, line.length() - 2));
                jobs.put(host, job);
                await().untilAsserted(() -> assertThat(job.out() + job.err()).isEqualTo(shown));
            } else if (line.equals("fg")) {
                assertThat(jobs.get(host).status()).isZero();
                assertThat(jobs.get(host).out()).isEqualTo(shown);
            } else if (line.startsWith("leader ")) {
                await().untilAsserted(() -> assertThat(run(host, line).out()).isEqualTo(shown));
            } else {
                Run run = run(host, line);
                assertThat(run.out() + run.err()).as(line).isEqualTo(shown);
                assertThat(run.status()).as(line).isEqualTo(shown.contains("orrery: ") ? 1 : 0);
            }
        }
        assertThat(steps).isGreaterThan(20);
    }

    @Test
    void linesArePublishedInOrderAndCannotCommandATerminal() throws Exception {
        Background subscriber = background("db1", "subscribe log --count 5002");
        await().until(() -> subscriber.err().contains("Subscribed"));
        String numbers = IntStream.range(0, 5000).mapToObj(i -> i + "\n").collect(Collectors.joining());
        assertThat(run("web1", "publish log --lines --format csv", numbers + "\u001b[2J\r\n\n")
                        .ok())
                .isEqualTo("delivered\n1\n");
        assertThat(subscriber.status()).isZero();
        assertThat(subscriber.out()).isEqualTo(numbers + "\\u001b[2J\n\n");
    }

    @Test
    void anInvariantIsWatchedReplacedAndRemovedAndIsNoStandingQuery() throws Exception {
        Background watcher = background("web1", "check calm 'storm IS NULL' --watch --format csv");
        await().until(() -> watcher.err().contains("holds on 3 hosts"));
        assertThat(run("db1", "queries --format csv").ok()).doesNotContain("calm");
        run("db1", "set storm=true").ok();
        await().until(() -> watcher.out().contains("/us/db1") && watcher.err().contains("is broken"));
        watcher.stop();
        run("web2", "check calm true").assertRefused(1, "--replace");
        run("web2", "check calm true --replace").ok();
        run("db1", "check calm --remove").ok();
        run("web1", "check calm").assertRefused(1, "an invariant named calm");
    }

    @Test
    void aCallReportsFailuresAndKillsAHandlerThatTakesTooLong() throws IOException {
        Run failed = run("web1", "call fail --where \"role = 'db'\" --format csv");
        assertThat(failed.out()).endsWith("/us/db1,failed,exit status 7: /eu/web1 broke it\n");
        assertThat(failed.status()).isEqualTo(1);
        assertThat(run("web1", "call shout '$(id); x' --where true --format csv")
                        .out())
                .endsWith("/eu/web2,ok,\"$(ID); X\"\n/us/db1,no_handler,\n");

        assertThat(run("web1", "call hang --where \"role = 'db'\" --timeout 1s").status())
                .isNotZero();
        await().ignoreExceptions().until(() -> {
            long pid = Long.parseLong(Files.readString(directory.resolve("pid")).strip());
            return ProcessHandle.of(pid)
                    .flatMap(process -> process.info().command())
                    .isEmpty();
        });
    }

    @Test
    void badInputIsRefusedWithItsCause() {
        run("web1", "elect a/b").assertRefused(2, "the name of an election");
        run("web1", "elect x --zone /us").assertRefused(2, "not in the zone /us");
        run("web1", "leader nobody").assertRefused(1, "no candidate");
        run("web1", "vote x yes --weight 0").assertRefused(2, "the weight must be from 1");
        run("web1", "vote x yes --retain soon").assertRefused(2, "--retain 'soon' is not a time");
        run("web1", "tally x").assertRefused(1, "no host has a ballot");
        run("web1", "tally x --wait").assertRefused(2, "state its quorum");
        run("web1", "tally x --verify").assertRefused(1, "has an authority, and this one has none");
        run("web1", "barrier x --count 0").assertRefused(2, "the count must be from 1");
        run("web1", "publish x").assertRefused(2, "DATA or --lines");
        run("web1", "publish x -", "y".repeat(65_537)).assertRefused(2, "64 KiB");
        run("web1", "publish x --lines", "y".repeat(70_000)).assertRefused(2, "64 KiB");
        run("web1", "publish x y --where 'role ='").assertRefused(2, "line 1, column 7");
        run("web1", "place --by laod").assertRefused(1, "only 0 of 3", "no host has the attribute laod");
        run("web1", "call shout --where ''").assertRefused(2, "give true");
        run("web1", "check unknown").assertRefused(1, "an invariant named unknown");
        run("web1", "check --remove").assertRefused(2, "NAME --remove");
        run("web1", "check bad 'load >'").assertRefused(2, "line 1");
        run("web1", "publish x --lines --zone /nowhere", "y\n").assertRefused(1, "no host in /nowhere");
        run("none", "agent --handler oops").assertRefused(2, "NAME=COMMAND");
    }
}
