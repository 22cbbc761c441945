package dev.orrery.bench.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Value;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.Namespace;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine;
import tools.jackson.jr.ob.JSON;

/** One subject's cluster, in a namespace of its own. Scenarios' names go in and figures come out, a line each. */
final class Runner {
    final Contender contender;
    final Map<Figure, Double> figures = new EnumMap<>(Figure.class);

    private final Path directory;
    private final Process process;
    private final PrintStream requests;
    private final BufferedReader replies;

    /** Returns once the cluster is warm. */
    Runner(Contender contender, List<String> options) throws IOException {
        this.contender = contender;
        this.directory = Files.createTempDirectory("orrery-bench");
        List<String> arguments = new ArrayList<>(List.of(contender.name(), directory.toString()));
        arguments.addAll(options);
        this.process = Namespace.command(Runner.class, arguments).start();
        this.requests = new PrintStream(process.getOutputStream(), true, UTF_8);
        this.replies = process.inputReader(UTF_8);
        reply();
    }

    void begin(Scenario scenario) {
        requests.println(scenario.name());
    }

    void finish() throws IOException {
        JSON.std.mapOfFrom(Double.class, reply()).forEach((name, value) -> figures.put(Figure.valueOf(name), value));
    }

    void close() throws IOException {
        requests.close();
        process.onExit().join();
        Namespace.delete(directory);
    }

    private String reply() throws IOException {
        String line = replies.readLine();
        if (line == null) {
            throw new IOException(contender.label + " failed; the agents' logs are in " + directory);
        }
        return line;
    }

    /** The side that runs in the namespace. */
    public static void main(String[] args) throws IOException {
        TrialSettings settings = new TrialSettings();
        new CommandLine(settings).setUnmatchedArgumentsAllowed(true).parseArgs(args);
        Loopback loopback = new Loopback();
        Trials trials =
                new Trials(Contender.valueOf(args[0]).start(Path.of(args[1]), settings.agents), loopback, settings);
        trials.warmUp();
        System.out.println("ready");
        new BufferedReader(new InputStreamReader(System.in, UTF_8))
                .lines()
                .map(name -> Scenario.valueOf(name).run(trials))
                .forEach(Runner::print);
    }

    private static void print(Map<Figure, Double> figures) {
        Map<String, Double> byName = new TreeMap<>();
        figures.forEach((figure, value) -> byName.put(figure.name(), value));
        System.out.println(Value.of(byName).toJson());
    }
}
