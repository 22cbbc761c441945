/** Finds the cluster: resolves seeds, and verifies that the data directory belongs to the cluster that they lead to. */
@NullMarked
package dev.orrery.agent.internal.join;

import org.jspecify.annotations.NullMarked;
