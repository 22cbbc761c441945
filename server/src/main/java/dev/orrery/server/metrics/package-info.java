/** Metrics in Prometheus's text format. */
@NullMarked
package dev.orrery.server.metrics;

import org.jspecify.annotations.NullMarked;
