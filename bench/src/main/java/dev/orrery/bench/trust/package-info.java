/** What certificates cost. */
@NullMarked
package dev.orrery.bench.trust;

import org.jspecify.annotations.NullMarked;
