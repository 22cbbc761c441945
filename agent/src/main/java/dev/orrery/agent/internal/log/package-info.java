/** The agent's log, which never blocks its caller and limits repeated warnings. */
@NullMarked
package dev.orrery.agent.internal.log;

import org.jspecify.annotations.NullMarked;
