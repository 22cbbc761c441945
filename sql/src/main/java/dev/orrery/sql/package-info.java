/** Values, and what a query takes and gives. {@code plan.Query} compiles and runs one. */
@NullMarked
package dev.orrery.sql;

import org.jspecify.annotations.NullMarked;
