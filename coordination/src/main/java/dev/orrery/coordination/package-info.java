/** Ways for hosts to coordinate, as state machines on a node, with no I/O. */
@NullMarked
package dev.orrery.coordination;

import org.jspecify.annotations.NullMarked;
