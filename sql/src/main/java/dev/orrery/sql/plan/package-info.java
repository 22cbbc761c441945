/** A parsed query to its lift, merge and finish. Internal: public only for the other packages of this module. */
@NullMarked
package dev.orrery.sql.plan;

import org.jspecify.annotations.NullMarked;
