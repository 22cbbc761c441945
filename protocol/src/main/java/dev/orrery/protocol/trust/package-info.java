/** Certificates, and the signatures that they back. A cluster without an authority uses none of it. */
@NullMarked
package dev.orrery.protocol.trust;

import org.jspecify.annotations.NullMarked;
