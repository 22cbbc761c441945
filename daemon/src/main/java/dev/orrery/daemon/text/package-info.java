/** Reads the values of options, and makes text safe to print. The client commands use these too. */
@NullMarked
package dev.orrery.daemon.text;

import org.jspecify.annotations.NullMarked;
