/** Runs the protocol's node on a real socket and clock, under one lock. */
@NullMarked
package dev.orrery.agent.internal.loop;

import org.jspecify.annotations.NullMarked;
