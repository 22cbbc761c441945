/** The base classes and exit statuses of all commands. */
@NullMarked
package dev.orrery.cli.command;

import org.jspecify.annotations.NullMarked;
