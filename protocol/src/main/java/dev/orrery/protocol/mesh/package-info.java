/** Folding on a network where each host reaches only its neighbours. {@code MeshFabric} tells how the parts fit. */
@NullMarked
package dev.orrery.protocol.mesh;

import org.jspecify.annotations.NullMarked;
