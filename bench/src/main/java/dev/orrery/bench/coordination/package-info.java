/** Times multicast, barriers and elections on real agents, beside Serf's user events. */
@NullMarked
package dev.orrery.bench.coordination;

import org.jspecify.annotations.NullMarked;
