/** SQL text to a syntax tree. Internal: public only for the other packages of this module. */
@NullMarked
package dev.orrery.sql.syntax;

import org.jspecify.annotations.NullMarked;
