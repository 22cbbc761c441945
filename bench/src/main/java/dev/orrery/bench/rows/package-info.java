/** Measures what a change to a large standing answer costs. */
@NullMarked
package dev.orrery.bench.rows;

import org.jspecify.annotations.NullMarked;
