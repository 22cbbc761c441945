/** What the hosts that ask for locks and the voters that grant them have in common. */
@NullMarked
package dev.orrery.coordination.locks.wire;

import org.jspecify.annotations.NullMarked;
