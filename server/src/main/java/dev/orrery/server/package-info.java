/** The HTTP API. */
@NullMarked
package dev.orrery.server;

import org.jspecify.annotations.NullMarked;
