/** This host's attributes, and the one-off and standing SQL queries over all hosts' attributes. */
@NullMarked
package dev.orrery.protocol.queries;

import org.jspecify.annotations.NullMarked;
