package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The kernel is the witness: a holder's processes keep a file locked, and the next holder must find it free. */
@Timeout(120)
@EnabledOnOs(OS.LINUX)
class LockCommandTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String TTL = "--ttl=4s";
    /** Ignores SIGTERM, and has a child in another process group. It ends by itself if the test fails. */
    private static final String STUBBORN = "trap '' TERM; exec 9>$0; flock 9; set -m; sleep 90 & echo $$ >$0.pid; wait";

    @TempDir
    Path directory;

    private Path home;
    private Background voter;
    private final List<ProcessHandle> processes = new ArrayList<>();

    @BeforeEach
    void start() {
        home = directory.resolve("home");
        voter = Background.agent(home, "--name=/a", "--voters=/a");
    }

    @AfterEach
    void stop() throws InterruptedException {
        processes.forEach(ProcessHandle::destroyForcibly);
        voter.stop();
    }

    @Test
    void theCommandGetsItsArgumentsAndFenceAndWhatItLeavesRunningIsStopped() throws Exception {
        Path file = directory.resolve("out");
        String script = "exec 9>$0; flock 9; sleep 90 & echo \"$ORRERY_LOCK $ORRERY_FENCE $1 $2\" >&9; exit 7";
        Run run = Run.on(home, "lock", "Job", "--", "sh", "-c", script, file.toString(), "--ttl", "$(a) *");
        assertThat(run).isEqualTo(new Run(7, "", ""));
        assertThat(Files.readString(file)).matches("job \\d{16} --ttl \\$\\(a\\) \\*\n");
        Run.on(home, "lock", "job", "--timeout=0", "--", "flock", "-n", file.toString(), "true")
                .ok();
        assertThat(Run.on(home, "locks", "--format=csv").ok()).isEqualTo("name,holder,fence,waiting\n");
        assertThat(Run.on(home, "voters", "--format=csv").ok()).isEqualTo("name,status,problem\n/a,leader,\n");

        Run.on(home, "lock", "job", "true").assertRefused(2, "after --");
        Run.on(home, "lock", "job", "--ttl=5", "--", "true").assertRefused(2, "--ttl '5' is not a time");
        Run.on(home, "voters", "remove", "/a").assertRefused(2, "voters replace NAME");
    }

    @Test
    void aCommandIsGoneBeforeTheNextBeginsIfItsLockProcessIsKilledFrozenOrTerminated() throws Exception {
        Map<String, Process> holders = new LinkedHashMap<>();
        for (String signal : List.of("KILL", "STOP", "TERM")) {
            String script = signal.equals("TERM") ? STUBBORN.replace("trap '' TERM;", "") : STUBBORN;
            holders.put(signal, spawn(home, "lock", signal, TTL, "--", "bash", "-c", script, witness(signal)));
        }
        List<Background> successors = new ArrayList<>();
        for (String signal : holders.keySet()) {
            awaitCommand(signal);
            Run.on(home, "lock", signal, "--timeout=0s", "--", "true").assertRefused(1, "held by /a");
            successors.add(new Background(home, "lock", signal, "--", "flock", "-n", witness(signal), "true"));
            signal(signal, holders.get(signal).pid());
        }
        for (Background successor : successors) {
            assertThat(successor.status()).as(successor.err()).isZero();
        }
        assertThat(holders.get("TERM").waitFor()).isEqualTo(128 + 15);
        signal("CONT", holders.get("STOP").pid());
        assertThat(holders.get("STOP").waitFor()).isOne();
    }

    @Test
    void aWaiterThatIsKilledLeavesTheQueue() throws Exception {
        String script = "echo $$ >$0.pid; sleep 90";
        spawn(home, "lock", "job", "--", "sh", "-c", script, witness("job"));
        awaitCommand("job");
        // A waiter that dies between two requests keeps its place for its time to live, because its agent cannot tell
        // that it
        // has gone. That moment is short, but a busy machine can stretch it, so another waiter is then tried.
        int stranded = 0;
        while (!killedWaiterLeaves(stranded)) {
            stranded++;
            assertThat(stranded).as("killed waiters that kept their places").isLessThan(4);
        }
    }

    private boolean killedWaiterLeaves(int othersWaiting) throws Exception {
        Process waiter = spawn(home, "lock", "job", "--ttl=1h", "--", "true");
        await().atMost(PATIENCE).during(Duration.ofSeconds(1)).until(() -> hasWaiters(othersWaiting + 1));
        waiter.destroyForcibly().waitFor();
        try {
            await().atMost(Duration.ofSeconds(15)).until(() -> hasWaiters(othersWaiting));
            return true;
        } catch (ConditionTimeoutException stillQueued) {
            return false;
        }
    }

    private boolean hasWaiters(int count) {
        return Run.on(home, "locks", "--format=csv").ok().endsWith("," + count + "\n");
    }

    @Test
    void theListOfVotersExitsWithThreeWhileOneIsAway() throws Exception {
        Path other = directory.resolve("other");
        Background lonely = Background.agent(other, "--name=/b", "--voters=/b,/c");
        try {
            Run run = Run.on(other, "voters", "--format=csv");
            assertThat(run.status()).isEqualTo(3);
            assertThat(run.err()).contains("a voter has a problem");
            assertThat(run.out()).contains("/c,unreachable,/c does not answer");
            Run.on(other, "voters", "--allow-partial").ok();
        } finally {
            lonely.stop();
        }
    }

    @Test
    void aCommandIsGoneBeforeTheNextBeginsIfItsAgentIsKilled() throws Exception {
        Path other = directory.resolve("other");
        String seed = voter.address();
        Process agent = spawn(
                other,
                "agent",
                "--name=/b",
                "--join=" + seed,
                "--key-file=" + home.resolve("cluster.key"),
                "--bind=127.0.0.1:0",
                "--http=127.0.0.1:0");
        await().atMost(PATIENCE).until(() -> Run.on(other, "locks").status() == 0);
        Background holder = new Background(other, "lock", "job", TTL, "--", "bash", "-c", STUBBORN, witness("job"));
        awaitCommand("job");
        agent.destroyForcibly();

        Run successor = Run.on(home, "lock", "job", "--", "flock", "-n", witness("job"), "true");
        assertThat(successor).isEqualTo(new Run(0, "", "Waiting for the lock job, which /b holds...\n"));
        assertThat(holder.status()).isOne();
        assertThat(holder.err()).contains("lost the lock job, so the command was stopped", "no agent is running");
    }

    @Test
    void theGuidesResourceRefusesAHolderWhoseWholeMachineWasFrozen() throws Exception {
        Matcher recipe = Pattern.compile("```sh\n(#!/bin/sh\n.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("../docs/locks.md")));
        assertThat(recipe.find()).isTrue();
        Files.writeString(directory.resolve("append"), recipe.group(1));
        String append = "cd \"${0%/*}\"; sh append ";
        String late = append + "first; echo $$ >$0.pid; kill -STOP $$; sh append late 2>$0";
        Process holder = spawn(home, "lock", "ledger", TTL, "--", "sh", "-c", late, witness("ledger"));
        long command = awaitCommand("ledger");
        signal("STOP", holder.pid());
        for (ProcessHandle child : holder.children().toList()) {
            processes.add(child);
            signal("STOP", child.pid());
        }

        Run.on(home, "lock", "ledger", "--", "sh", "-c", append + "second", witness("ledger"))
                .ok();
        signal("CONT", command);
        await().ignoreExceptions()
                .until(() -> Files.readString(Path.of(witness("ledger"))).startsWith("refused"));
        assertThat(Files.readString(directory.resolve("ledger"))).matches("\\d+ first\n\\d+ second\n");
    }

    private String witness(String name) {
        return directory.resolve(name + ".witness").toString();
    }

    private long awaitCommand(String name) {
        Path file = Path.of(witness(name) + ".pid");
        return await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> Long.valueOf(Files.readString(file).strip()), pid -> true);
    }

    private static void signal(String name, long pid) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -s " + name + " " + pid)
                        .start()
                        .waitFor())
                .isZero();
    }

    private Process spawn(Path dataDir, String... args) throws IOException {
        ProcessBuilder builder = Run.inNewJvm(args)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        directory.resolve("log").toFile()));
        builder.environment().put("ORRERY_DATA_DIR", dataDir.toString());
        Process process = builder.start();
        processes.add(process.toHandle());
        return process;
    }
}
