package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.cli.output.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class CommandsTest {
    @TempDir
    Path directory;

    private Background agent;

    @BeforeEach
    void start() {
        agent = Background.agent(directory, "--name", "/eu/web1", "--set", "role=web");
    }

    @AfterEach
    void stop() throws InterruptedException {
        agent.stop();
    }

    @Test
    void valuesAreTypedAsTheyAreWrittenAndOutliveARestart() throws Exception {
        run(
                        "set",
                        "N=8",
                        "version=1.10",
                        "rack=007",
                        "up=true",
                        "port:=\"80\"",
                        "tags:=[1,\"a\"]",
                        "eq=a=b",
                        "e=",
                        "f=@x")
                .ok();
        run("unset", "ROLE").ok();
        run("leave").ok();
        assertThat(agent.status()).isZero();
        start();

        assertThat(run(
                                "query",
                                "SELECT n, version, rack, up, port, tags, eq, e, f, role FROM hosts",
                                "--format",
                                "json")
                        .ok())
                .contains("[[8,1.10,\"007\",true,\"80\",[1,\"a\"],\"a=b\",\"\",\"@x\",null]]");
    }

    @Test
    void standingQueriesAreInstalledListedReadAndWatched() throws Exception {
        run("install", "r", "SELECT role FROM hosts").ok();
        run("install", "r", "SELECT 1 FROM hosts").assertRefused(1, "replace");
        run("install", "r", "SELECT role AS r FROM hosts", "--replace").ok();
        assertThat(run("queries", "--format=csv").ok()).isEqualTo("name,sql\nr,SELECT role AS r FROM hosts\n");
        assertThat(run("get", "r", "--zone", "/eu").ok()).isEqualTo("r\n---\nweb\n");

        Background watch = new Background(directory, "watch", "r", "--format=csv");
        await().until(() -> watch.out().equals("r\nweb\n"));
        run("set", "role=db").ok();
        await().until(() -> watch.out().equals("r\nweb\n\nr\ndb\n"));
        run("uninstall", "r").ok();
        assertThat(watch.status()).isEqualTo(1);
        assertThat(watch.err()).hasLineCount(1);
    }

    @Test
    void aWatchedInvariantEndsWhenNobodyReadsIt() throws IOException {
        OutputStream closed = OutputStream.nullOutputStream();
        closed.close();
        Terminal terminal = new Terminal(InputStream.nullInputStream(), closed, OutputStream.nullOutputStream());

        assertThat(Main.run(terminal, Map.of(), "check", "c", "true", "--watch", "--data-dir=" + directory))
                .isOne();
    }

    @Test
    void aFounderSaysHowToJoinAndNeverShowsItsSecrets() throws IOException {
        await().until(() -> agent.err().contains("--join 127.0.0.1:"));
        assertThat(agent.err())
                .contains("--key-file " + directory.resolve("cluster.key"))
                .doesNotContain(read("cluster.key").strip(), read("api.token"));
        assertThat(agent.out()).isEmpty();
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(directory.resolve("api.token"))))
                .isEqualTo("rw-------");
    }

    @Test
    void theAgentIsFoundByItsAddressAndTokenToo() throws IOException {
        String address = read("api.addr");
        Map<String, String> right = Map.of("ORRERY_ADDR", address, "ORRERY_TOKEN", read("api.token"));

        assertThat(Run.with(right, "SELECT name\nFROM hosts", "query", "-").ok())
                .contains("/eu/web1");
        Run.with(Map.of("ORRERY_ADDR", address, "ORRERY_TOKEN", "wrong"), "", "ls")
                .assertRefused(1, "token");
        Run.with(Map.of("ORRERY_ADDR", address), "", "ls").assertRefused(2, "ORRERY_TOKEN");
        Run.with(right, "", "ls", "--data-dir", directory + "/other").assertRefused(1, "no agent is running");
    }

    @Test
    void anAnswerFromTooFewHostsIsPrintedAndExitsWithThree() {
        Run few = run("query", "SELECT nothing FROM hosts", "--min-hosts", "2", "--allow-partial");

        assertThat(few.status()).isEqualTo(3);
        assertThat(few.out()).contains("NULL");
        assertThat(few.err()).contains("warning: ", "nothing", "--min-hosts");
    }

    @Test
    void eachMistakeGetsOneLineAndItsExitStatus() throws IOException {
        String other = "--data-dir=" + directory.resolve("other");
        run("qeury").assertRefused(2, "did you mean 'query'");
        run("query", "SELECT 1", "--zoen", "x").assertRefused(2, "did you mean '--zone'");
        run("query").assertRefused(2, "SQL");
        run("query", "SELECT", "name").assertRefused(2, "quotes");
        run("query", "SELECT \033[2J FROM").assertRefused(2, "orrery");
        run("query", "SELECT 1 FROM hosts", "--consistency", "eventual").assertRefused(2, "fresh or snapshot");
        run("query", "SELECT 1 FROM hosts", "--format", "xml").assertRefused(2, "xml");
        run("set", "role").assertRefused(2, "KEY=VALUE");
        run("set", "a:={").assertRefused(2, "value of a");
        run("set", "zone=x").assertRefused(2, "zone");
        run("get", "absent").assertRefused(1, "absent");
        run("watch", "absent").assertRefused(1, "absent");
        run("agent", "--bind=127.0.0.1:0", "--http=127.0.0.1:0").assertRefused(1, "locked");
        run("demo", "--http=127.0.0.1:0").assertRefused(1, "locked");
        run("demo", "--hosts=0").assertRefused(2, "from 1 to");
        run("agent", other, "--bind=127.0.0.1:0", "--join=127.0.0.1:1").assertRefused(2, "--key-file");
        run("agent", other, "--bind=127.0.0.1:0", "--http=" + read("api.addr")).assertRefused(1, "in use", "--http");
        run("agent", other, "--key-file=" + directory.resolve("api.token")).assertRefused(2, "not a cluster key");
        run("agent", other, "--forget-after=5").assertRefused(2, "90s");
        assertThat(run("members", "--format=csv").ok())
                .matches("name,address,status,hosts\n/eu/web1,127.0.0.1:\\d+,alive,1\n");
    }

    @Test
    void everyCommandHasHelpAndIsInTheManual() throws IOException {
        List<String> commands = Pattern.compile("(?m)^  ([a-z]+)  ")
                .matcher(run("--help").ok())
                .results()
                .map(found -> found.group(1))
                .filter(name -> !name.equals("help"))
                .toList();
        String manual = Files.readString(Path.of("../docs/commands.md"));
        assertThat(commands).contains("demo", "forget");
        for (String command : commands) {
            String help = run(command, "--help").ok();
            assertThat(help).startsWith("Usage: orrery " + command);
            assertThat(manual).contains("`" + command);
            Pattern.compile("--[a-z-]+")
                    .matcher(help)
                    .results()
                    .forEach(option -> assertThat(manual).contains(option.group()));
        }
    }

    private Run run(String... args) {
        return Run.on(directory, args);
    }

    private String read(String name) throws IOException {
        return Files.readString(directory.resolve(name));
    }
}
