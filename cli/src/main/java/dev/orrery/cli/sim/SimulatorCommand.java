package dev.orrery.cli.sim;

import dev.orrery.cli.ExitStatus;
import dev.orrery.cli.Subcommand;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Result;
import dev.orrery.cli.output.Terminal;
import dev.orrery.protocol.OrreryException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.jr.ob.JSON;

/** What the simulators share: a seed, threads, a report, and how results and refusals are told. */
abstract class SimulatorCommand extends Subcommand {
    private static final int MAX_THREADS = 1024;
    /** With all beyond ASCII escaped, no name from a file can command a terminal. */
    private static final JSON WRITER = JSON.builder(JsonFactory.builder()
                    .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
                    .build())
            .enable(JSON.Feature.WRITE_NULL_PROPERTIES)
            .build();

    @Option(names = "--seed", paramLabel = "S", order = 90, description = "Decides all that is random. Default: 1.")
    long seed = 1;

    @Option(names = "--format", paramLabel = "FORMAT", order = 91, description = "table (default), json or csv.")
    Format format = Format.TABLE;

    @Option(
            names = "--report",
            paramLabel = "FILE.html",
            order = 92,
            description = "Write a page that needs no network.")
    @Nullable
    Path report;

    @Option(
            names = "--threads",
            paramLabel = "N",
            order = 99,
            description = "Default: one a core. Results do not depend on it.")
    int threads = Runtime.getRuntime().availableProcessors();

    abstract void simulate(Terminal terminal) throws IOException;

    @Override
    public final int run(Terminal terminal, Map<String, String> environment) {
        requireRange("--threads", threads, MAX_THREADS);
        requireWritable(report);
        ForkJoinPool pool = new ForkJoinPool(threads);
        try {
            Optional<OrreryException> refusal =
                    pool.submit(() -> attempt(terminal)).join();
            if (refusal.isPresent()) {
                throw refusal.get();
            }
            return ExitStatus.DONE;
        } finally {
            pool.shutdownNow();
        }
    }

    private Optional<OrreryException> attempt(Terminal terminal) {
        try {
            simulate(terminal);
            return Optional.empty();
        } catch (OrreryException e) {
            return Optional.of(e);
        } catch (IllegalArgumentException e) {
            return Optional.of(badInput(String.valueOf(e.getMessage())));
        } catch (IOException e) {
            boolean bare = e instanceof FileSystemException problem && problem.getReason() == null;
            return Optional.of(new OrreryException(
                    OrreryException.Kind.UNAVAILABLE,
                    bare ? e.getMessage() + ": access denied" : String.valueOf(e.getMessage())));
        } catch (OutOfMemoryError e) {
            return Optional.of(new OrreryException(
                    OrreryException.Kind.UNAVAILABLE,
                    "out of memory: use fewer nodes or --threads, or allow more, as with ORRERY_JAVA_OPTS=-Xmx16g"));
        }
    }

    /** Prints the rows as a table or CSV, or {@code json} in their place. */
    void print(Terminal terminal, Map<String, ?> json, List<String> columns, List<? extends List<?>> rows) {
        terminal.print(
                format == Format.JSON
                        ? WRITER.asString(json) + "\n"
                        : format.render(new Result(WRITER.asString(Map.of("columns", columns, "rows", rows)))));
    }

    void writeReport(Terminal terminal, Supplier<String> page) throws IOException {
        if (report != null) {
            Files.writeString(report, page.get());
            terminal.say("Wrote " + report);
        }
    }

    /** Finds out before a long run, and not after it. */
    static void requireWritable(@Nullable Path file) {
        if (file == null) {
            return;
        }
        Path folder = file.toAbsolutePath().getParent();
        if (folder == null || Files.isDirectory(file)) {
            throw badInput(file + " is a directory: name a file");
        }
        if (!Files.isDirectory(folder)) {
            throw badInput("cannot write " + file + ": there is no directory " + folder);
        }
        if (!Files.isWritable(Files.exists(file) ? file : folder)) {
            throw badInput("cannot write " + file + ": access denied");
        }
    }

    static void requireRange(String option, int value, int most) {
        if (value < 1 || value > most) {
            throw badInput(option + " must be from 1 to " + most + ", not " + value);
        }
    }

    static OrreryException badInput(String message) {
        return new OrreryException(OrreryException.Kind.BAD_INPUT, message);
    }
}
