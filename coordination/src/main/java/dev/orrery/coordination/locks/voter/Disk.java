package dev.orrery.coordination.locks.voter;

/** The old name. */
@SuppressWarnings("SameNameButDifferent")
public interface Disk extends dev.orrery.coordination.support.Disk {}
