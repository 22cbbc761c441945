/** The numbers that the constants of public enums have on the wire. */
@NullMarked
package dev.orrery.coordination.codes;

import org.jspecify.annotations.NullMarked;
