/** Benchmarks beside peers; not shipped. */
@NullMarked
package dev.orrery.bench;

import org.jspecify.annotations.NullMarked;
