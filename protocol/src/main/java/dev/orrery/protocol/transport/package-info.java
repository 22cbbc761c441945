/** Secure channels between two hosts, and messages of any size over them, in datagrams of at most 1,200 bytes. */
@NullMarked
package dev.orrery.protocol.transport;

import org.jspecify.annotations.NullMarked;
