/** What the ways to coordinate share. */
@NullMarked
package dev.orrery.coordination.support;

import org.jspecify.annotations.NullMarked;
