/** The agent's implementation. Orrery's own server and command line use it; users must not. */
@NullMarked
package dev.orrery.agent.internal;

import org.jspecify.annotations.NullMarked;
