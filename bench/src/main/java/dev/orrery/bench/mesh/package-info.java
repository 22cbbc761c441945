/** Measures and checks meshes of real agents, a process each. */
@NullMarked
package dev.orrery.bench.mesh;

import org.jspecify.annotations.NullMarked;
