package dev.orrery.cli.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.cli.Main;
import dev.orrery.cli.output.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SimCommandTest {
    @TempDir
    Path folder;

    private record Run(int status, String out, String err) {}

    private Run sim(String arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        String[] words = Stream.of(("sim " + arguments).split(" "))
                .map(word -> word.replace("DIR", folder.toString()))
                .toArray(String[]::new);
        int status = Main.run(new Terminal(InputStream.nullInputStream(), out, err), Map.of(), words);
        return new Run(status, out.toString(StandardCharsets.UTF_8), err.toString(StandardCharsets.UTF_8));
    }

    @Test
    void jsonHasTheNetworkAndEachRun() {
        assertThat(sim("elect --topology line:6 --kill-leader --format json").out())
                .startsWith("{\"nodes\":6,\"links\":5,\"components\":1,\"runs\":[{\"seed\":1,\"settled_round\":5,"
                        + "\"leaders\":[\"1\"],\"recovery_rounds\":8,\"leaders_after\":[\"2\"],");
    }

    @Test
    void aRunThatNeverSettlesIsNullAndIsMentioned() {
        Run run = sim("elect --topology line:6 --algorithm feedback -k 2 --no-damping --max-rounds 300 --format json");
        assertThat(run.out()).contains("\"settled_round\":null");
        assertThat(run.err()).contains("1 of 1 run did not settle");
    }

    @Test
    void eachRoundIsExportedWithItsEvents() throws IOException {
        Run run =
                sim("elect --topology line:4 --partition 10:1,2 --heal 30 --csv DIR/rounds.csv --report DIR/page.html");
        assertThat(run.err()).contains("round 30, heal: agreed after 2 rounds");
        assertThat(Files.readAllLines(folder.resolve("rounds.csv")))
                .startsWith("seed,round,nodes,leaders,wrong", "1,0,4,4,3")
                .contains("1,29,4,2,0");
        assertThat(folder.resolve("page.html")).content().contains("pulse on line:4");
    }

    @Test
    void namesFromAFileCannotCommandATerminalOrASpreadsheet() throws IOException {
        Files.writeString(folder.resolve("links.csv"), "=1+1\u009b2J\u001b[2J,b\nb,c\n");
        for (String format : List.of("table", "json", "csv")) {
            assertThat(sim("elect --topology DIR/links.csv --format " + format).out())
                    .contains("1+1")
                    .doesNotContain("\u001b", "\u009b", ",=");
        }
    }

    @Test
    void aReportNeverOverwritesTheNetwork() throws IOException {
        Path links = Files.writeString(folder.resolve("links.csv"), "a,b\n");
        assertThat(sim("elect --topology DIR/links.csv --csv DIR/./links.csv").status())
                .isEqualTo(2);
        assertThat(links).hasContent("a,b");
    }

    @Test
    void aReportNeverOverwritesTheInventory() throws IOException {
        Path inventory = Files.writeString(folder.resolve("hosts.csv"), "name\n/a\n");
        assertThat(sim("zones --hosts DIR/hosts.csv --report DIR/hosts.csv").status())
                .isEqualTo(2);
        assertThat(inventory).hasContent("name\n/a");
    }

    @Test
    void aNumberInTheAnswerKeepsItsSpelling() throws IOException {
        Files.writeString(folder.resolve("hosts.csv"), "name,version\n/a,1.10\n/b,1.1\n");
        assertThat(sim("zones --hosts DIR/hosts.csv --query SELECT\tversion\tFROM\thosts --format json")
                        .out())
                .contains("[[1.10],[1.1]]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        --latency 300ms                        | update_ms.p50          | 300
        --bandwidth 64kbit --queue 2s          | uplink_bytes.offered   | 10000
        --bandwidth 64kbit --queue 2s          | query_ms               | 100
        --jitter 100ms                         | update_ms.p50          | 100
        --jitter 100ms --reorder               | update_ms.p50          | 100
        --burst-loss 0.2 --burst-length 100ms  | update_ms.p99          | 200
        --cpu-cost 5000,0,5000                 | query_ms               | 130
        --nat 1 --nat-rebind 150ms             | changing_bytes_per_s.max | 2000
        --moved 0.25                           | changing_bytes_per_s.mean | 1000
        """)
    void anImpairmentShowsInTheFigures(String options, String figure, long atLeast) {
        assertThat(figure("", figure)).isLessThan(atLeast);
        assertThat(figure(" " + options, figure)).isGreaterThanOrEqualTo(atLeast);
    }

    /** It is 0 if it is not printed. */
    private long figure(String options, String name) {
        Run run = sim("zones --hosts 16 --fanout 4 --changes 5 --idle-seconds 3 --format csv" + options);
        assertThat(run.status()).as(run.err()).isZero();
        return run.out()
                .lines()
                .filter(line -> line.startsWith(name + ","))
                .mapToLong(line -> Long.parseLong(line.substring(name.length() + 1)))
                .sum();
    }

    @Test
    void aSmallMtuKeepsLargeRepliesFromOtherZonesAndTheReportSaysSo() {
        Run run = sim(
                "zones --hosts 16 --fanout 4 --changes 1 --idle-seconds 1 --mtu 576 --disk-latency 90ms --format json --report DIR/page.html"
                        + " --query SELECT\trepeat(name,100)\tFROM\thosts");
        assertThat(run.out()).contains("\"missing\":[\"/z1\",\"/z2\",\"/z3\"]");
        assertThat(folder.resolve("page.html")).content().contains("above 576 bytes", "disk took 90 ms");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        elect --topology DIR/none.gml                   | no such file
        elect --topology ring:5 --loss 10               | 10% is 0.1
        elect --topology ring:5 -k 2                    | add --algorithm feedback
        elect --topology ring:5 --crash 5:9             | no node "9"
        elect --topology ring:5 --crash 5               | say which nodes
        elect --topology ring:5 --runs 0                | --runs must be from 1
        elect --topology ring:5 --report DIR/no/a.html  | there is no directory
        zones --hosts 4 --threads 2                     | --threads
        zones --hosts 4 --bandwidth 2Mbit               | this fleet has only one
        zones --hosts 40 --bandwidth 2MB                | such as 256kbit
        zones --hosts 40 --bandwidth 0kbit              | above zero
        zones --hosts 40 --queue 1s                     | no effect without --bandwidth
        zones --hosts 40 --mtu 0                        | --mtu must be from 68
        zones --hosts 4 --latency 40                    | is not a time
        zones --hosts 4 --jitter 1h                     | --jitter must be from 1ms to 10m
        zones --hosts 4 --reorder                       | no effect without --jitter
        zones --hosts 4 --burst-loss 5                  | 10% is 0.1
        zones --hosts 4 --burst-length 1s               | no effect without --burst-loss
        zones --hosts 4 --cpu-cost 20                   | three whole numbers
        zones --hosts 4 --nat-rebind 5s                 | no effect without --nat
        zones --hosts 4 --nat 1 --nat-timeout 0         | --nat-timeout must be from 1ms
        zones --hosts 4 --moved NaN                     | --moved must be from 0 to 0.5
        paper --threads 0                               | --threads must be from 1
        """)
    void badInputIsRefusedWithItsCause(String arguments, String cause) {
        Run run = sim(arguments);
        assertThat(run.status()).isEqualTo(2);
        assertThat(run.out()).isEmpty();
        assertThat(run.err()).startsWith("orrery: ").contains(cause);
    }

    @Test
    void thePaperIsRerunIntoATableAndAPage() {
        Run run = sim("paper --nodes 8 --runs 1 --report DIR/paper.html");
        assertThat(run.out().lines()).hasSize(2 + 2 * (6 + 5 + 5));
        assertThat(folder.resolve("paper.html")).content().contains("Figures 4, 5 and 6");
    }
}
