/** Networks of nodes and links: generated, built in code, or read from files. */
@NullMarked
package dev.orrery.sim.topology;

import org.jspecify.annotations.NullMarked;
