/** Expressions compiled to closures, and the scalar functions. Internal: public only for the other packages of this module. */
@NullMarked
package dev.orrery.sql.eval;

import org.jspecify.annotations.NullMarked;
