package dev.orrery.bench.fuzz;

import java.io.IOException;
import java.util.List;

/** Something that reads bytes from outside. */
interface Target {
    /** Real inputs, for the fuzzer to start from. */
    List<byte[]> seeds() throws IOException;

    /** Returns whether the input got past the reader. Whatever it throws is a fault. */
    boolean accepts(byte[] input) throws IOException;
}
