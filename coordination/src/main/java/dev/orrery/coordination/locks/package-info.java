/** Leases that one holder has at a time: the side that asks for them, which any host may run. */
@NullMarked
package dev.orrery.coordination.locks;

import org.jspecify.annotations.NullMarked;
