/** Who may use the HTTP API: tokens, their scopes, and the certificate that protects them on the way. */
@NullMarked
package dev.orrery.server.access;

import org.jspecify.annotations.NullMarked;
