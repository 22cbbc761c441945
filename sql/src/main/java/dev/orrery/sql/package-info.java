/** Values, parsing, and the lift, merge and finish of a query. */
@NullMarked
package dev.orrery.sql;

import org.jspecify.annotations.NullMarked;
