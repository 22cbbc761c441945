/** What values and SQL both need of words. Internal: public only for the other packages of this module. */
@NullMarked
package dev.orrery.sql.text;

import org.jspecify.annotations.NullMarked;
