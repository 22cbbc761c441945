package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.Namespace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs each check in a namespace of its own, by starting itself again there. */
@Command(
        name = "bench/run chaos",
        description = "Puts real agents through faults and checks their answers. Exits with 1 if a check fails.",
        showDefaultValues = true,
        sortOptions = false)
public final class Chaos implements Callable<Integer> {
    enum Check {
        FAULTS,
        DISK,
        DURABILITY,
        COSTLY,
        STANDING,
        MEMORY,
        ADDRESSES,
        PATHS,
        SOAK
    }

    @Parameters(paramLabel = "CHECK", description = "Any of ${COMPLETION-CANDIDATES}.")
    List<Check> checks = List.of(
            Check.FAULTS,
            Check.DISK,
            Check.DURABILITY,
            Check.COSTLY,
            Check.STANDING,
            Check.MEMORY,
            Check.ADDRESSES,
            Check.PATHS);

    @Option(names = "--seed", description = "Chooses the victims and the moments.")
    long seed = 1;

    @Option(names = "--rounds", description = "How many times DURABILITY kills every agent.")
    int rounds = 40;

    @Option(names = "--minutes", description = "How long SOAK lasts; at least 2.")
    int minutes = 20;

    @Option(names = "--directory", hidden = true)
    Path directory = Path.of("");

    @Option(names = "--help", usageHelp = true, description = "Prints this.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new Chaos())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (minutes < 2) {
            System.err.println("--minutes must be at least 2");
            return ExitCode.USAGE;
        }
        boolean passed = true;
        for (Check check : checks) {
            passed &= Namespace.isInside() ? run(check) : runApart(check);
        }
        return passed ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private boolean runApart(Check check) throws IOException {
        System.out.println(check + ", seed " + seed);
        Path scratch = Files.createTempDirectory("orrery-chaos");
        List<String> arguments = List.of(
                check.name(), "--seed=" + seed, "--rounds=" + rounds, "--minutes=" + minutes, "--directory=" + scratch);
        Process process = Namespace.command(Chaos.class, arguments).inheritIO().start();
        boolean passed = process.onExit().join().exitValue() == ExitCode.OK;
        System.out.println(check + (passed ? " passed" : " FAILED; the agents' logs are in " + scratch));
        if (passed) {
            Namespace.delete(scratch);
        }
        return passed;
    }

    private boolean run(Check check) throws IOException {
        CheckContext context =
                new CheckContext(directory, new Loopback(), new Random(seed), new Findings(), rounds, minutes);
        switch (check) {
            case FAULTS -> Faults.run(context);
            case DISK -> FullDisk.run(context);
            case DURABILITY -> Durability.run(context);
            case COSTLY -> CostlyQueries.oneOff(context);
            case STANDING -> CostlyQueries.standing(context);
            case ADDRESSES -> ChangingAddresses.run(context);
            case PATHS -> BlockedPaths.run(context);
            case MEMORY -> SmallHeaps.run(context);
            case SOAK -> Soak.run(context);
        }
        return context.findings().failures() == 0;
    }
}
