package dev.orrery.bench.interfaces;

import dev.orrery.bench.interfaces.Stopwatch.Step;
import org.jspecify.annotations.Nullable;

/** One thing that users do, by each interface that offers it. */
record TimedOperation(
        String label,
        @Nullable Step java,
        @Nullable Step http,
        @Nullable Step command) {}
