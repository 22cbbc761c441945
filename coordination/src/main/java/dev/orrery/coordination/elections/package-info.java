/** Named elections among the hosts that stand in them. */
@NullMarked
package dev.orrery.coordination.elections;

import org.jspecify.annotations.NullMarked;
