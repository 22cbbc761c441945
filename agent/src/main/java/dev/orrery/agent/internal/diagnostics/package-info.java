/** The checks of {@code orrery doctor}. */
@NullMarked
package dev.orrery.agent.internal.diagnostics;

import org.jspecify.annotations.NullMarked;
