/** Checks the simulator against real agents. */
@NullMarked
package dev.orrery.bench.model;

import org.jspecify.annotations.NullMarked;
