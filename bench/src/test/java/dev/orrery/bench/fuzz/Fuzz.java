package dev.orrery.bench.fuzz;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Runs Jazzer on each target in turn. Only {@code -Pfuzz} puts Jazzer on the class path. */
public final class Fuzz {
    static final Map<String, Function<Path, Target>> TARGETS = new TreeMap<>(Map.of(
            "packet", scratch -> new PacketTarget(),
            "message", scratch -> new MessageTarget(),
            "message-stream", scratch -> new MessageStreamTarget(),
            "cluster-file", ClusterFileTarget::new,
            "attribute-file", AttributeFileTarget::new,
            "sql", scratch -> new SqlTarget(),
            "sql-state", scratch -> new SqlStateTarget()));

    private static Target target;

    private Fuzz() {}

    /** Takes the directory to work in, the seconds for each target, and the targets' names or "all". */
    public static void main(String[] args) throws IOException {
        List<String> failed = new ArrayList<>();
        for (String name : args[2].equals("all") ? TARGETS.keySet() : List.of(args[2].split(","))) {
            if (!fuzz(name, Path.of(args[0], name).toAbsolutePath(), Integer.parseInt(args[1]))) {
                failed.add(name);
            }
        }
        System.out.println(failed.isEmpty() ? "No findings" : "Findings in " + failed + ": see " + args[0]);
        System.exit(failed.isEmpty() ? 0 : 1);
    }

    public static void fuzzerInitialize(String[] args) throws IOException {
        target = named(args[0], Path.of("").toAbsolutePath());
        // Classes are instrumented as they load, which should not count against an input's time.
        List<byte[]> seeds = target.seeds();
        target.accepts(seeds.get(seeds.size() - 1));
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        target.accepts(input);
    }

    static Target named(String name, Path scratch) {
        if (!TARGETS.containsKey(name)) {
            throw new IllegalArgumentException("there is no target " + name + "; choose from " + TARGETS.keySet());
        }
        return TARGETS.get(name).apply(scratch);
    }

    private static boolean fuzz(String name, Path directory, int seconds) throws IOException {
        Path corpus = Files.createDirectories(directory.resolve("corpus"));
        List<byte[]> seeds = named(name, directory).seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.write(corpus.resolve("seed-" + i), seeds.get(i));
        }
        Path log = directory.resolve("log");
        System.out.println("Fuzzing " + name + " for " + seconds + " s from " + seeds.size() + " seeds, into " + log);
        Process jazzer = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx1g",
                        "-XX:+UseSerialGC",
                        "-XX:-OmitStackTraceInFastThrow",
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                        "-cp",
                        System.getProperty("java.class.path"),
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + Fuzz.class.getName(),
                        "--target_args=" + name,
                        "--instrumentation_includes=dev.orrery.**",
                        "--trace=cov",
                        "--keep_going=20",
                        "-max_total_time=" + seconds,
                        "-timeout=60",
                        corpus.toString())
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        boolean clean = jazzer.onExit().join().exitValue() == 0;
        try (Stream<Path> files = Files.list(directory)) {
            return clean
                    && files.noneMatch(file -> file.getFileName().toString().startsWith("crash-"));
        }
    }
}
