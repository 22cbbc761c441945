/** What every part of a node shares: its time, its log, hashing and rate limits. Not for use outside Orrery. */
@NullMarked
package dev.orrery.protocol.support;

import org.jspecify.annotations.NullMarked;
