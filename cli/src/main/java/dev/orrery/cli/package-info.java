/** The orrery command. */
@NullMarked
package dev.orrery.cli;

import org.jspecify.annotations.NullMarked;
