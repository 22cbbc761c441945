/** The overlay for networks where every host can reach every other: gossip over a tree of zones. {@code ZoneOverlay} tells how the parts fit. */
@NullMarked
package dev.orrery.protocol.overlay.zones;

import org.jspecify.annotations.NullMarked;
