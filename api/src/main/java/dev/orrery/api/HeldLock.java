package dev.orrery.api;

/**
 * A lock, as the voters see it.
 *
 * @param holder the host through whose agent it was taken
 * @param waiting how many claims are queued behind the holder's
 */
public record HeldLock(String name, String holder, long fence, long waiting) {}
