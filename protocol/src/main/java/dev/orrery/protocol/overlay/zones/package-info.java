/**
 * The overlay for networks where every host can reach every other: gossip over a tree of zones, as in Astrolabe, with
 * push added for speed. The host {@code /eu/ams/web1} holds three tables, those of {@code /}, {@code /eu} and {@code
 * /eu/ams}. A table has a row for each child of its zone, and a row sums up all the hosts under that child.
 *
 * <p><b>The invariant: a host's tables count every host that it has learned of exactly once, as alive or as failed,
 * until that host leaves or is forgotten.</b> So an answer can be out of date, but it never counts a host twice or
 * drops one silently. Each guard protects one part of that sentence.
 *
 * <ul>
 *   <li><i>At most once.</i> Two {@link Key}s are nested or disjoint, and a table holds only disjoint ones, so {@link
 *       Splitter} swaps a range for its children in one message. A {@link Delta} is applied whole or not at all. A host
 *       that finds its name in use does not join.
 *   <li><i>At least once.</i> A row may replace another only if it accounts for the other's hosts. Otherwise {@link
 *       RowMerger} refuses it, or {@link LostHosts} counts those hosts as failed. For the same reason {@link Joiner}
 *       issues nothing until it has its zone's tables, and {@link Issuer} contacts a rival before replacing its row.
 *   <li><i>As alive or as failed.</i> Silence turns a row into a tombstone, and never removes it. The silence may be
 *       the observer's fault, so {@link FailureDetector} asks others to try, discounts its own stalls, and tells nobody
 *       while it hears nobody. A tombstone that comes by gossip may be old, so its hosts get time to refute it.
 *   <li><i>Until it leaves or is forgotten.</i> {@link Leave} repeats its tombstone until hosts that stay have it.
 *       Versions only rise, so an old copy cannot undo that; and a host that was paused for so long that the tombstones
 *       may have expired drops its tables and joins again.
 * </ul>
 *
 * <p>{@link View} holds the tables. The rest makes all hosts' tables agree: {@link Dissemination} pushes changes, {@link
 * AntiEntropy} repairs what push lost, and {@link Reconnector} merges clusters that have split.
 */
@NullMarked
package dev.orrery.protocol.overlay.zones;

import org.jspecify.annotations.NullMarked;
