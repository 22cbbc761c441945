package dev.orrery.cli.sim;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Supplier;
import picocli.CommandLine.Option;

/** How many threads a simulator may use. */
final class ThreadsOption {
    private static final int MAX_THREADS = 1024;

    @Option(
            names = "--threads",
            paramLabel = "N",
            order = 99,
            description = "Default: one a core. Results do not depend on it.")
    int threads = Runtime.getRuntime().availableProcessors();

    /** Does the work in a pool of that size, which its parallel streams then use. */
    <T> T run(Supplier<T> work) {
        SimulatorCommand.requireRange("--threads", threads, MAX_THREADS);
        ForkJoinPool pool = new ForkJoinPool(threads);
        try {
            return CompletableFuture.supplyAsync(work, pool).join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        } finally {
            pool.shutdownNow();
        }
    }
}
