/** What the two overlays have in common: the interface that they offer, the states that they carry, and one-off requests. */
@NullMarked
package dev.orrery.protocol.overlay;

import org.jspecify.annotations.NullMarked;
