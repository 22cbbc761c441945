package dev.orrery.server;

import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import org.jspecify.annotations.Nullable;

/** Bytes that many streams send. They count once in the memory budget, for as long as any stream has yet to send them. */
final class SharedBytes {
    final byte[] bytes;

    private @Nullable Reservation held;
    private int users;

    SharedBytes(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Throws {@link OrreryException} if there is no room. */
    synchronized void retain(HostMemory memory, String what) {
        if (users == 0) {
            held = memory.unsent().open();
            memory.grow(what, held, bytes.length);
        }
        users++;
    }

    synchronized void release() {
        if (--users == 0 && held != null) {
            held.close();
        }
    }
}
