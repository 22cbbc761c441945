/** Carries requests from any thread to the node, and its answers and events to listeners. */
@NullMarked
package dev.orrery.agent.internal.services;

import org.jspecify.annotations.NullMarked;
