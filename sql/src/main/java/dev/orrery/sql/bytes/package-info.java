/**
 * The binary encoding that states, packets and stored files share: varints and length-prefixed strings, with no field
 * tags, because a heartbeat's budget is a handful of bytes.
 */
@NullMarked
package dev.orrery.sql.bytes;

import org.jspecify.annotations.NullMarked;
