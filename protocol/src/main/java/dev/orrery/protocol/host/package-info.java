/** This host as every part of the protocol sees it: its settings, its clocks, its log and its way to send messages. */
@NullMarked
package dev.orrery.protocol.host;

import org.jspecify.annotations.NullMarked;
