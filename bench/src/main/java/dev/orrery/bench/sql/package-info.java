/** Times the SQL engine alone, with no network. */
@NullMarked
package dev.orrery.bench.sql;

import org.jspecify.annotations.NullMarked;
