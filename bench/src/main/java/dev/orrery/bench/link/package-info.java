/** A large answer over a narrow link, beside TCP. */
@NullMarked
package dev.orrery.bench.link;

import org.jspecify.annotations.NullMarked;
