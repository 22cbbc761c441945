/** Puts real agents through faults, and checks their answers against what they were told. */
@NullMarked
package dev.orrery.bench.cluster.chaos;

import org.jspecify.annotations.NullMarked;
