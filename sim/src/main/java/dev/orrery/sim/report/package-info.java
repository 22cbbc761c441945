/** Self-contained HTML pages about simulations. */
@NullMarked
package dev.orrery.sim.report;

import org.jspecify.annotations.NullMarked;
