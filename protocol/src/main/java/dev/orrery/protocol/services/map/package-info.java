/** The replicated map, as a data structure that sends nothing by itself. */
@NullMarked
package dev.orrery.protocol.services.map;

import org.jspecify.annotations.NullMarked;
