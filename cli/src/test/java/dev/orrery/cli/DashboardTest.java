package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.api.Value;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** The dashboard in a real browser. */
@EnabledIf(value = "dev.orrery.cli.Browser#isInstalled", disabledReason = "needs chromium and chromedriver")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DashboardTest {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final String MARKUP = "<img src=x onerror=alert(1)>\"'&amp;";
    private static final String ODD_ZONE = "/" + MARKUP + " #?%41+";
    private static final String ODD_HOST = ODD_ZONE + "/<script>alert(2)";
    private static final String ODD_COLUMN = "\"><svg onload=alert(3)>' --";
    private static final String HOSTS = "[data-mark=host]";

    private final Browser browser = new Browser();

    @AfterEach
    void nothingWentWrongOnThePage() {
        browser.open("about:blank");
        assertThat(browser.errors()).isEmpty();
    }

    @AfterAll
    void quit() {
        browser.close();
    }

    @Test
    void aVisitorExploresAFleetWithHostileNames(@TempDir Path directory) throws Exception {
        List<Map<String, Object>> hosts = List.of(
                Map.of("name", "/eu/a", "load", 1, "role", MARKUP),
                Map.of("name", "/eu/__proto__", "load", 2, "role", "constructor"),
                Map.of("name", ODD_HOST, "load", 3, ODD_COLUMN, MARKUP + "\u202e", "id", 9007199254740993L));
        Path file = Files.writeString(
                directory.resolve("hosts.json"), Value.of(hosts).toJson());
        Background demo = demo(directory, "--hosts", file.toString());
        try {
            browser.open(linkOf(demo));
            browser.awaitCount(HOSTS, 3);
            assertThat(browser.run("return location.hash + document.cookie")).isEqualTo("");

            drillsDownByKeyboard();
            asksInTheConsole();
            chartsAStandingQuery(directory);
            assertThat(browser.read("main img, main script, [onerror], [onload]", "outerHTML"))
                    .isEmpty();
            fitsANarrowWindowAndTurnsDark();
            signsInOnlyWithAFreshLink(linkOf(demo), directory);
        } finally {
            demo.stop();
        }
    }

    @Test
    void aVisitorBreaksAMeshAndWatchesItHeal(@TempDir Path directory) throws Exception {
        Background demo = demo(directory, "--mesh=ring:6");
        try {
            browser.open(linkOf(demo));
            browser.awaitText("#summary", "6 alive", "led by /1");
            browser.awaitAll(
                    ".links:not(.lost)",
                    "outerHTML",
                    paths -> assertThat(paths.toString()).matches("[^M]*(M[^M]+){6}"));

            browser.click("[data-mark][data-key='/2']");
            browser.awaitText("#host-name", "/2");
            browser.click("#host-action");
            browser.awaitText("#demo-hint", "/2 killed");
            browser.click("#demo-split");
            browser.awaitText("#summary", "2 alive", "4 failed");
            browser.awaitText("#trouble", "4 failed", "/2", "/3", "/4", "/5");
            browser.awaitCount(".node.failed", 4);

            browser.click("#demo-split");
            browser.awaitText("#demo-split", "Split");
            browser.click("#demo-revive");
            browser.awaitText("#summary", "6 alive", "0 failed");
            browser.awaitCount(".node.failed", 0);
        } finally {
            demo.stop();
        }
    }

    @Test
    void aReaderOnAnotherMachineUsesItOverTls(@TempDir Path directory) throws Exception {
        String certificate = SelfSigned.write(directory.resolve("api.pem"), "IP:127.0.0.1");
        Path tokens = directory.resolve("tokens");
        String reader = Run.on(directory, "token", "read", tokens.toString()).ok();
        Background agent =
                Background.agent(directory, "--name=/a", "--http-cert=" + certificate, "--http-tokens=" + tokens);
        try {
            String origin = agent.err().replaceFirst("(?s).*(https://\\S+).*", "$1");
            Map<String, String> remote =
                    Map.of("ORRERY_ADDR", origin, "ORRERY_TOKEN", reader, "ORRERY_HTTP_CA", certificate);
            browser.open(Run.with(remote, "", "ui").ok().strip());
            browser.awaitText("#summary", "1 alive");
            browser.awaitText("#attributes", "sys_cores");
            assertThat(browser.run("return location.origin")).isEqualTo(origin);

            // The reply takes many records of TLS.
            browser.fill("#sql", "SELECT repeat('x', 200000) FROM hosts");
            browser.click("#console button");
            browser.awaitText("#sql-answer", "198,000 more characters");

            Files.writeString(tokens, "");
            Run.on(directory, "reload").ok();
            browser.awaitText("#gate-reason", "The session has ended");
        } finally {
            agent.stop();
        }
    }

    @Test
    void aLargeFleetIsLoadedByZoneAndNotAskedAgainEachSecond() throws Exception {
        try (PretendFleet fleet = new PretendFleet(10_000, i -> "/z" + i / 1000 + "/r" + i / 100 + "/h" + i, false)) {
            timed("10,000 hosts in zones", () -> browser.open(fleet.link()), ".tile", 10);
            assertThat(fleet.hostsAsked).hasValue(0);

            browser.choose("#colour", "role");
            browser.awaitText("#legend", "db2,500", "web7,500");
            int asked = fleet.hostsAsked.get();
            int polls = fleet.polls.get();
            await().atMost(PATIENCE).until(() -> fleet.polls.get() > polls + 2);
            assertThat(fleet.hostsAsked).hasValue(asked);

            timed("a zone of 1,000", () -> browser.click("[data-key='/z3']"), HOSTS, 1000);
            fleet.missing = List.of("/z3/r31");
            browser.click("#refresh");
            browser.awaitCount(".cell.missing", 100);
            browser.awaitText("#trouble", "did not answer", "/z3/r31");
        }
    }

    @Test
    void aZoneWithMoreHostsThanAnAnswerHasRowsIsPaged() throws Exception {
        try (PretendFleet fleet = new PretendFleet(12_000, i -> "/h" + (100_000 + i), false)) {
            timed("12,000 hosts in one zone", () -> browser.open(fleet.link()), HOSTS, 2000);
            browser.click("#pages button");
            browser.awaitCount("[data-key='/h102000'], [data-key='/h103999']", 2);
        }
    }

    @Test
    void aLargeMeshIsDrawnWhole() throws Exception {
        try (PretendFleet fleet = new PretendFleet(10_000, i -> "/h" + i, true)) {
            timed("10,000 hosts in a mesh", () -> browser.open(fleet.link()), ".node", 10_000);
        }
    }

    private void drillsDownByKeyboard() {
        browser.press("[data-mark][tabindex='0']", Keys.HOME, Keys.ENTER);
        browser.awaitText("#host-name", ODD_HOST);
        browser.awaitText("#attributes", ODD_COLUMN, MARKUP + "\\u202e", "9007199254740993");

        browser.press("#attributes button", Keys.ENTER);
        browser.awaitText("#legend", MARKUP, "NULL2");

        browser.press(".zone a", Keys.ENTER);
        browser.awaitText("#crumbs", ODD_ZONE.substring(1));
        browser.awaitCount(HOSTS, 1);
        browser.run("history.back()");
        browser.awaitCount(HOSTS, 3);

        browser.press("[data-mark][data-key='/eu/a']", Keys.ARROW_LEFT, Keys.ENTER);
        browser.awaitText("#host-name", "/eu/__proto__");
        browser.press("#find-text", "\"'&", Keys.ENTER);
        browser.awaitText("#found", ODD_HOST);
    }

    private void asksInTheConsole() {
        browser.fill("#sql", "SELECT name, role AS \"<img src=x>\" FROM hosts");
        browser.press("#sql", Keys.chord(Keys.CONTROL, Keys.ENTER));
        browser.awaitText("#sql-answer", "<img src=x>", ODD_HOST, MARKUP);

        browser.fill("#sql", "SELECT '<img src=x>',\n '\uD83D\uDE00', nosuch(1) FROM hosts");
        browser.click("#console button");
        browser.awaitText("#sql-error", "nosuch", "line 2");
        assertThat(browser.read("#sql-mirror mark", "textContent")).containsExactly("nosuch");
    }

    private void chartsAStandingQuery(Path directory) {
        Run.on(directory, "install", "a", "SELECT role, sum(load) FROM hosts WHERE role <> '<img src=x>' GROUP BY 1")
                .ok();
        browser.awaitText(".chart:first-child", "'<img src=x>'", MARKUP + "1", "constructor2");
        Run.on(directory, "set", "load=42").ok();
        browser.awaitText(".chart:first-child .legend", MARKUP + "42");
        browser.awaitCount(".chart:first-child .series", 2);

        Run.on(directory, "install", "b", "SELECT sum(load) AS total, count(*) AS n FROM hosts")
                .ok();
        browser.choose("#colour", "b.total");
        browser.awaitText(".tile[data-key='/eu']", "2 hosts", "44");
    }

    private void fitsANarrowWindowAndTurnsDark() {
        browser.emulateWidth(340);
        assertThat(browser.run("return document.documentElement.scrollWidth - innerWidth"))
                .isInstanceOfSatisfying(Long.class, excess -> assertThat(excess).isNotPositive());
        browser.emulateWidth(0);

        String background = "return getComputedStyle(document.body).backgroundColor";
        Object before = browser.run(background);
        browser.click("#theme");
        assertThat(browser.run(background)).isNotEqualTo(before);
    }

    private void signsInOnlyWithAFreshLink(String used, Path directory) {
        browser.click("#sign-out");
        browser.awaitCount("#gate:not([hidden])", 1);
        browser.open(used);
        browser.awaitText("#gate-reason", "has been used");
        browser.open(Run.on(directory, "ui").ok().strip());
        browser.awaitText("#summary", "3 alive");
    }

    /** Prints the figures that the docs give. */
    private void timed(String what, Runnable step, String selector, int count) {
        long start = System.nanoTime();
        step.run();
        browser.awaitCount(selector, count);
        browser.run("return new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))");
        System.out.println(what + ": drawn in " + (System.nanoTime() - start) / 1_000_000 + " ms");
    }

    private static Background demo(Path directory, String... options) {
        Stream<String> command = Stream.concat(Stream.of("demo", "--http=127.0.0.1:0"), Stream.of(options));
        Background demo = new Background(directory, command.toArray(String[]::new));
        await().atMost(PATIENCE).untilAsserted(() -> assertThat(demo.err()).contains("#code="));
        return demo;
    }

    private static String linkOf(Background demo) {
        return demo.err()
                .lines()
                .filter(line -> line.contains("#code="))
                .findFirst()
                .orElseThrow()
                .strip();
    }
}
