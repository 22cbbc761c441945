/** Remote calls to the handlers that hosts have themselves configured. */
@NullMarked
package dev.orrery.coordination.calls;

import org.jspecify.annotations.NullMarked;
