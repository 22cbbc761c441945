/** Simulated time and networks. */
@NullMarked
package dev.orrery.sim;

import org.jspecify.annotations.NullMarked;
