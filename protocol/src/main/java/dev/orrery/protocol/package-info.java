/** One host of a cluster, as a state machine with no I/O. */
@NullMarked
package dev.orrery.protocol;

import org.jspecify.annotations.NullMarked;
