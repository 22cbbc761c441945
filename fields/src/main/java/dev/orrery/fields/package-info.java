/**
 * Aggregate computing: write one node's {@link dev.orrery.fields.Round}, and get a network's behaviour.
 *
 * <p>Programs are made of the primitives in {@code Round}, the blocks in {@code Spreading} (G), {@code Collecting} (C),
 * {@code Timing} (T) and {@code Sparse} (S), and an {@code Election}. Whatever runs them, a simulator or an agent, uses
 * {@code Engine}, {@code Device}, {@code Inbox}, {@code Export} and {@code Encoding}.
 */
@NullMarked
package dev.orrery.fields;

import org.jspecify.annotations.NullMarked;
