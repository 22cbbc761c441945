/** Changing the cluster key, and revoking certificates, while the cluster runs. */
@NullMarked
package dev.orrery.protocol.keys;

import org.jspecify.annotations.NullMarked;
