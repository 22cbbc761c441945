/** Standing queries' hosts as DNS records. */
@NullMarked
package dev.orrery.server.dns;

import org.jspecify.annotations.NullMarked;
