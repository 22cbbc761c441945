/** The seam between a node and the way that its states are folded, and the values that cross it. */
@NullMarked
package dev.orrery.protocol.fold;

import org.jspecify.annotations.NullMarked;
