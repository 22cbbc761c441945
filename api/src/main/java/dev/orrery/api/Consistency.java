package dev.orrery.api;

/** How a one-off query reads the hosts. At either level, an answer has every write that returned before the call began. */
public enum Consistency {
    /** Each host is read as the question reaches it. */
    FRESH,

    /** The hosts are read at one causal cut: an answer with a write has every write that its writer had seen. */
    SNAPSHOT
}
