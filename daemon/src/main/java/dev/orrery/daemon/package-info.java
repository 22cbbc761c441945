/** The running daemon: it publishes its API, starts and reloads its services, and handles signals. */
@NullMarked
package dev.orrery.daemon;

import org.jspecify.annotations.NullMarked;
