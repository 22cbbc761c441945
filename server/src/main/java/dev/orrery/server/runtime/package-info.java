/** The release that this process runs, and its background threads. */
@NullMarked
package dev.orrery.server.runtime;

import org.jspecify.annotations.NullMarked;
