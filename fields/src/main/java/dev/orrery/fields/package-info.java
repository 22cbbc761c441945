/** Neighbour rounds, the G, C, T and S blocks, and elections. */
@NullMarked
package dev.orrery.fields;

import org.jspecify.annotations.NullMarked;
