/** The commands that run agents. */
@NullMarked
package dev.orrery.cli.daemon;

import org.jspecify.annotations.NullMarked;
