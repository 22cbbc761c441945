/** Measures the zone protocol on simulated fleets of up to a million hosts. */
@NullMarked
package dev.orrery.sim.zones;

import org.jspecify.annotations.NullMarked;
