/** Measures clusters of real processes, Orrery's beside its peers'. */
@NullMarked
package dev.orrery.bench.cluster;

import org.jspecify.annotations.NullMarked;
