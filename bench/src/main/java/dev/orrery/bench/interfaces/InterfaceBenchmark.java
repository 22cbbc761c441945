package dev.orrery.bench.interfaces;

import dev.orrery.bench.interfaces.Stopwatch.Step;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Prints a table of every operation by every interface, and one of the hot paths. Each cell is small / large. */
public final class InterfaceBenchmark {
    private static final double SECONDS = 0.6;

    private final Map<String, List<StringJoiner>> operations = new LinkedHashMap<>();
    private final Map<String, StringJoiner> hotPaths = new LinkedHashMap<>();

    private InterfaceBenchmark() {}

    /** The argument {@code mesh} runs a mesh. Any others are parts of labels, and only those operations are timed. */
    public static void main(String[] args) throws IOException {
        List<String> wanted = new ArrayList<>(List.of(args));
        boolean mesh = wanted.remove("mesh");
        InterfaceBenchmark benchmark = new InterfaceBenchmark();
        for (Size size : Size.values()) {
            try (LocalFleet fleet = new LocalFleet(size, mesh)) {
                benchmark.time(fleet, wanted);
            }
        }
        System.out.println("| Milliseconds, small / large | Java | HTTP | Command |\n|---|--:|--:|--:|");
        benchmark.operations.forEach((label, cells) ->
                System.out.printf("| %s | %s | %s | %s |%n", label, cells.get(0), cells.get(1), cells.get(2)));
        System.out.println("\n| Microseconds, small / large | Java |\n|---|--:|");
        benchmark.hotPaths.forEach((label, cell) -> System.out.printf("| %s | %s |%n", label, cell));
    }

    private void time(LocalFleet fleet, List<String> wanted) throws IOException {
        List<TimedOperation> all = new ArrayList<>(new QueryOperations(fleet).operations());
        all.addAll(new CoordinationOperations(fleet).operations());
        all.removeIf(operation -> !wanted.isEmpty() && wanted.stream().noneMatch(operation.label()::contains));
        for (TimedOperation operation : all) {
            System.err.println(fleet.size + ": " + operation.label());
            List<StringJoiner> cells =
                    operations.computeIfAbsent(operation.label(), label -> List.of(cell(), cell(), cell()));
            add(cells.get(0), 2 * SECONDS, operation.java());
            add(cells.get(1), SECONDS, operation.http());
            add(cells.get(2), 0, operation.command());
        }
        if (wanted.isEmpty()) {
            HotPaths.time(fleet)
                    .forEach((label, millis) ->
                            hotPaths.computeIfAbsent(label, key -> cell()).add(Stopwatch.format(millis * 1000)));
        }
    }

    private static void add(StringJoiner cell, double seconds, @Nullable Step step) throws IOException {
        if (step != null) {
            cell.add(Stopwatch.format(Stopwatch.millis(seconds, 1, step)));
        }
    }

    private static StringJoiner cell() {
        return new StringJoiner(" / ");
    }
}
