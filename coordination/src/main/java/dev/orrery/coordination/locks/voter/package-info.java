/** The side that grants locks, by Raft. Only voters load it. */
@NullMarked
package dev.orrery.coordination.locks.voter;

import org.jspecify.annotations.NullMarked;
