package dev.orrery.cli.sim;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.SafeText;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What the simulators share: a seed, a report, and the printing of results and errors. */
abstract class SimulatorCommand extends Subcommand {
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

    abstract void simulate(Terminal terminal) throws IOException;

    @Override
    public final int run(Terminal terminal, Map<String, String> environment) {
        try {
            simulate(terminal);
            return ExitStatus.DONE;
        } catch (IllegalArgumentException | SqlException e) {
            throw badInput(String.valueOf(e.getMessage()));
        } catch (IOException e) {
            boolean bare = e instanceof FileSystemException problem && problem.getReason() == null;
            throw new OrreryException(
                    OrreryException.Kind.UNAVAILABLE,
                    bare ? e.getMessage() + ": access denied" : String.valueOf(e.getMessage()));
        } catch (OutOfMemoryError e) {
            throw new OrreryException(
                    OrreryException.Kind.UNAVAILABLE,
                    "out of memory: simulate less at once, or allow more, as with ORRERY_JAVA_OPTS=-Xmx16g");
        }
    }

    /** Prints the rows as a table or CSV, or {@code json} in their place. */
    void print(Terminal terminal, Map<String, ?> json, List<String> columns, List<? extends List<?>> rows) {
        terminal.print(
                format == Format.JSON
                        ? SafeText.line(Value.of(json).toJson()) + "\n"
                        : format.render(Listing.of(columns, rows)));
    }

    void writeReport(Terminal terminal, Supplier<String> page) throws IOException {
        if (report != null) {
            Files.writeString(report, page.get());
            terminal.say("Wrote " + report);
        }
    }

    /**
     * Checks, before a long run starts, that each output can be written and is not also the input or another output.
     */
    static void requireOutputs(@Nullable Path input, @Nullable Path... outputs) throws IOException {
        List<Path> named = new ArrayList<>(Stream.ofNullable(input).toList());
        for (Path output : Stream.of(outputs).filter(Objects::nonNull).toList()) {
            requireWritable(output);
            for (Path other : named) {
                boolean bothExist = Files.exists(output) && Files.exists(other);
                if (bothExist
                        ? Files.isSameFile(output, other)
                        : output.normalize().equals(other.normalize())) {
                    throw badInput(output + " is named twice, and would be overwritten: choose another file");
                }
            }
            named.add(output);
        }
    }

    private static void requireWritable(Path file) {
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
