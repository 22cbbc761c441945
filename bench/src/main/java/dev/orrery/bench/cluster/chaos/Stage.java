package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Network;
import java.nio.file.Path;
import java.util.Random;

/** What a check is given in its namespace. */
record Stage(Path directory, Network network, Random random, Verdict verdict, int rounds, int minutes) {}
