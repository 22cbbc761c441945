/** The data directory and the files in it. */
@NullMarked
package dev.orrery.agent.internal.storage;

import org.jspecify.annotations.NullMarked;
