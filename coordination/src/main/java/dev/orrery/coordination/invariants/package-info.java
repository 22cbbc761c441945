/** Named conditions that the fleet should meet, which any host may define. */
@NullMarked
package dev.orrery.coordination.invariants;

import org.jspecify.annotations.NullMarked;
