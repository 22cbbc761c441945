/** The aggregates, each as a partial result that merges in any grouping. Internal: public only for the other packages of this module. */
@NullMarked
package dev.orrery.sql.fold;

import org.jspecify.annotations.NullMarked;
