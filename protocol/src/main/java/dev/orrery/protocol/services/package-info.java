/** Mechanisms that several features share. */
@NullMarked
package dev.orrery.protocol.services;

import org.jspecify.annotations.NullMarked;
