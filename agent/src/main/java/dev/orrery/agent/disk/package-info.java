/** The data directory. Shared with the command line; not part of the embedding API. */
@NullMarked
package dev.orrery.agent.disk;

import org.jspecify.annotations.NullMarked;
