/** Addresses, and the port through which an agent sends and receives datagrams. */
@NullMarked
package dev.orrery.agent.internal.net;

import org.jspecify.annotations.NullMarked;
