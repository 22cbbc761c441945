/** Worker threads, clocks, and the errors that a waiting caller sees. */
@NullMarked
package dev.orrery.agent.internal.concurrent;

import org.jspecify.annotations.NullMarked;
