/** The reader of delimited text, such as CSV, which topologies and inventories share. */
@NullMarked
package dev.orrery.sim.text;

import org.jspecify.annotations.NullMarked;
