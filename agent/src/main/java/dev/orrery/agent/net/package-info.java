/** Addresses as people write them. Shared with the command line; not part of the embedding API. */
@NullMarked
package dev.orrery.agent.net;

import org.jspecify.annotations.NullMarked;
