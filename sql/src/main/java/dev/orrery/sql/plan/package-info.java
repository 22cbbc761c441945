/** A query as its lift, merge and finish. Start at {@code Query}. */
@NullMarked
package dev.orrery.sql.plan;

import org.jspecify.annotations.NullMarked;
