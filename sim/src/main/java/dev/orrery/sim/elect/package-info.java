/** Experiments on elections: how soon they settle, how they recover, and the paper's figures. */
@NullMarked
package dev.orrery.sim.elect;

import org.jspecify.annotations.NullMarked;
