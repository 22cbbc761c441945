/** The {@code orrery sim} commands. */
@NullMarked
package dev.orrery.cli.sim;

import org.jspecify.annotations.NullMarked;
