/**
 * The overlay for networks where each host reaches only its neighbours. {@code MeshOverlay} tells how the parts fit.
 */
@NullMarked
package dev.orrery.protocol.overlay.mesh;

import org.jspecify.annotations.NullMarked;
