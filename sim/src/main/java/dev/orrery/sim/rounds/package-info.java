/** Runs any {@link dev.orrery.fields.Program} on a simulated network. Start at {@code Simulation}. */
@NullMarked
package dev.orrery.sim.rounds;

import org.jspecify.annotations.NullMarked;
