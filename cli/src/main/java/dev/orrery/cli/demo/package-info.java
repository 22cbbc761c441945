/** The {@code orrery demo} command, which runs a whole cluster in one process. */
@NullMarked
package dev.orrery.cli.demo;

import org.jspecify.annotations.NullMarked;
