/** The commands that talk to a running agent over its HTTP API. */
@NullMarked
package dev.orrery.cli.client;

import org.jspecify.annotations.NullMarked;
