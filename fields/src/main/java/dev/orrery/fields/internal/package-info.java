/** What {@code dev.orrery.fields} shares with the simulator. It is not for users. */
@NullMarked
package dev.orrery.fields.internal;

import org.jspecify.annotations.NullMarked;
