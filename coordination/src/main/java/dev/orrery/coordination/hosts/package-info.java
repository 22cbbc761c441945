/** Finding hosts: the nearest, and the least loaded. */
@NullMarked
package dev.orrery.coordination.hosts;

import org.jspecify.annotations.NullMarked;
