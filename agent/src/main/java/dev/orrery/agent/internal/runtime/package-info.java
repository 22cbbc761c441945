/** Builds an agent from its settings, and starts and stops its parts. */
@NullMarked
package dev.orrery.agent.internal.runtime;

import org.jspecify.annotations.NullMarked;
