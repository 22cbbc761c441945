/** The dashboard's files, its sessions, and what it asks of the agent beyond the HTTP API. */
@NullMarked
package dev.orrery.server.dashboard;

import org.jspecify.annotations.NullMarked;
