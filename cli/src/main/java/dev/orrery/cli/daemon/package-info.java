/** The commands that start an agent, check its settings, and make its keys and tokens. */
@NullMarked
package dev.orrery.cli.daemon;

import org.jspecify.annotations.NullMarked;
