/** A daemon's options, from the command line, the environment and a TOML file. Start at {@code Settings}. */
@NullMarked
package dev.orrery.daemon.settings;

import org.jspecify.annotations.NullMarked;
