package dev.orrery.bench.mesh;

import dev.orrery.bench.cluster.rig.Loopback;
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
import picocli.CommandLine.Parameters;

/** Runs a scenario in a namespace of its own, by starting itself again there. */
@Command(
        name = "bench/run mesh",
        description = "Measures a mesh of real agents. Exits with 1 if an answer is wrong or a target is missed.",
        showDefaultValues = true,
        sortOptions = false)
public final class MeshBenchmark implements Callable<Integer> {
    enum Scenario {
        LINE,
        UNROUTED
    }

    @Parameters(
            paramLabel = "SCENARIO",
            description = "LINE: timings on loopback. UNROUTED: a namespace for each host.")
    Scenario scenario = Scenario.LINE;

    @Option(names = "--hosts", description = "The length of the line; from 8 to 250.")
    int hosts = 16;

    @Option(names = "--election", description = "pulse, wave or feedback.")
    String election = "pulse";

    @Option(names = "--directory", hidden = true)
    Path directory = Path.of("");

    @Option(names = "--help", usageHelp = true, description = "Prints this.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new MeshBenchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (hosts < 8 || hosts > Loopback.MAX_HOSTS) {
            System.err.println("--hosts must be from 8 to " + Loopback.MAX_HOSTS);
            return ExitCode.USAGE;
        }
        if (Namespace.isInside()) {
            WatchedMesh mesh = new WatchedMesh(directory, election);
            boolean met = scenario == Scenario.LINE ? Line.run(mesh, hosts) : Unrouted.run(mesh);
            return met ? ExitCode.OK : ExitCode.SOFTWARE;
        }
        Path scratch = Files.createTempDirectory("orrery-mesh");
        List<String> arguments =
                List.of(scenario.name(), "--hosts=" + hosts, "--election=" + election, "--directory=" + scratch);
        int status = Namespace.command(MeshBenchmark.class, arguments)
                .inheritIO()
                .start()
                .onExit()
                .join()
                .exitValue();
        if (status == ExitCode.OK) {
            Namespace.delete(scratch);
        } else {
            System.out.println("FAILED; the agents' logs are in " + scratch);
        }
        return status;
    }
}
