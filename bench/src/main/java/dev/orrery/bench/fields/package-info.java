/** Measures aggregate computing: speed beside Protelis, a million nodes, and how the elections settle and recover. */
@NullMarked
package dev.orrery.bench.fields;

import org.jspecify.annotations.NullMarked;
