/** Folding along the tree of zones, by push and gossip. {@link dev.orrery.protocol.zones.ZoneFabric} is the way in. */
@NullMarked
package dev.orrery.protocol.zones;

import org.jspecify.annotations.NullMarked;
