package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Loopback;
import java.nio.file.Path;
import java.util.Random;

/** What a check is given in its namespace. */
record CheckContext(Path directory, Loopback loopback, Random random, Findings findings, int rounds, int minutes) {}
