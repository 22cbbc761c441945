package dev.orrery.coordination.polls;

/** The old name of no disk. */
public enum Journal {
    NONE
}
