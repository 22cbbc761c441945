/** Finding hosts: the nearest, the least loaded, and those that break an invariant. */
@NullMarked
package dev.orrery.coordination.hosts;

import org.jspecify.annotations.NullMarked;
