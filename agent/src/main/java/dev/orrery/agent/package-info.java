/** The agent that a JVM service embeds. */
@NullMarked
package dev.orrery.agent;

import org.jspecify.annotations.NullMarked;
