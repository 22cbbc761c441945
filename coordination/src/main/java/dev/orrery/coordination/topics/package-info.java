/** Multicast that enters only the branches with subscribers. */
@NullMarked
package dev.orrery.coordination.topics;

import org.jspecify.annotations.NullMarked;
