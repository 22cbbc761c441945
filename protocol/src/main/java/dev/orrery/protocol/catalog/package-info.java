/**
 * What every host stores for the whole cluster: standing queries, keys, revocations and invariants, and this host's
 * copy of them.
 */
@NullMarked
package dev.orrery.protocol.catalog;

import org.jspecify.annotations.NullMarked;
