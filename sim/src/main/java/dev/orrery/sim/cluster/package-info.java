/** Real {@link dev.orrery.protocol.Node}s on simulated time and a simulated network. A seed replays a whole run. */
@NullMarked
package dev.orrery.sim.cluster;

import org.jspecify.annotations.NullMarked;
