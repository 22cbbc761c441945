/** Limits on what is logged. Shared with the server; not part of the embedding API. */
@NullMarked
package dev.orrery.agent.log;

import org.jspecify.annotations.NullMarked;
