/** Hosts and their attributes, from arguments, from an inventory, or made up. */
@NullMarked
package dev.orrery.cli.hosts;

import org.jspecify.annotations.NullMarked;
