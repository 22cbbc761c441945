package dev.orrery.bench.link;

import dev.orrery.bench.cluster.rig.Namespace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** Prints a Markdown table with a row for each link. It starts itself again in a new namespace for each. */
@Command(
        name = "bench/run link",
        description = "Measures a large one-off answer over shaped links, beside TCP on the same links.",
        showDefaultValues = true,
        sortOptions = false)
public final class LinkBenchmark implements Callable<Integer> {
    @Option(names = "--kbits", split = ",", paramLabel = "RATE", description = "The links' rates, in kbit/s.")
    List<Integer> kilobitRates = List.of(256, 8_000, 200_000);

    @Option(names = "--queues", split = ",", paramLabel = "MILLIS", description = "The queues to try at each rate.")
    List<Integer> queuesMillis = List.of(50, 5_000);

    @Option(names = "--delay", description = "The delay each way, in milliseconds.")
    int oneWayMillis = 10;

    @Option(names = "--transfers", description = "Answers to time on each link. The median is shown.")
    int transfers = 3;

    @Option(names = "--directory", hidden = true)
    Path directory = Path.of("");

    @Option(names = "--help", usageHelp = true, description = "Prints this.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new LinkBenchmark()).execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (transfers < 1 || oneWayMillis < 0 || kilobitRates.stream().anyMatch(rate -> rate < 1)) {
            System.err.println("--transfers and --kbits must be positive, and --delay must not be negative");
            return ExitCode.USAGE;
        }
        if (Namespace.isInside()) {
            System.out.println(
                    new LinkTrial(directory, kilobitRates.get(0), queuesMillis.get(0), oneWayMillis).run(transfers));
            return ExitCode.OK;
        }
        System.out.println(LinkTrial.HEADER);
        int status = ExitCode.OK;
        for (int rate : kilobitRates) {
            for (int queue : queuesMillis) {
                status = Math.max(status, runInNamespace(rate, queue));
            }
        }
        return status;
    }

    private int runInNamespace(int rate, int queue) throws IOException {
        Path scratch = Files.createTempDirectory("orrery-link");
        List<String> arguments = List.of(
                "--kbits=" + rate,
                "--queues=" + queue,
                "--delay=" + oneWayMillis,
                "--transfers=" + transfers,
                "--directory=" + scratch);
        Process trial =
                Namespace.command(LinkBenchmark.class, arguments).inheritIO().start();
        int status = trial.onExit().join().exitValue();
        if (status == ExitCode.OK) {
            Namespace.delete(scratch);
        } else {
            System.err.println("FAILED; the agents' logs are in " + scratch);
        }
        return status;
    }
}
