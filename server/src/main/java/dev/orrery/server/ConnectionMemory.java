package dev.orrery.server;

import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import org.apache.hc.core5.http.EndpointDetails;

/** Counts the HTTP library's buffers for one port's connections in the memory budget. Only the port's thread uses it. */
final class ConnectionMemory {
    /** The library gives each connection three buffers of this size. Its default is four times as large. */
    static final int BUFFER_BYTES = 8 << 10;

    private static final int PLAIN_BYTES = 3 * BUFFER_BYTES + (4 << 10);
    private static final int TLS_BYTES = PLAIN_BYTES + (72 << 10);
    /** So many are accepted even with no room, so that an operator can still reach the agent. */
    private static final int ALWAYS_ACCEPTED = 16;

    private final HostMemory memory;
    private final Reservation all;
    private final long bytesEach;
    private int count;

    ConnectionMemory(HostMemory memory, boolean tls) {
        this.memory = memory;
        this.all = memory.open();
        this.bytesEach = tls ? TLS_BYTES : PLAIN_BYTES;
    }

    boolean tryAccept() {
        if (count < ALWAYS_ACCEPTED) {
            all.resize(all.bytes() + bytesEach);
        } else if (!all.tryGrow(bytesEach)) {
            return false;
        }
        count++;
        return true;
    }

    /** One connection, which {@link #tryAccept} has accepted. */
    final class Account {
        private final Reservation headers = memory.open();
        private long parsedBytes;

        /** Whether there is room for the headers that have arrived, which the library keeps as two-byte characters. */
        boolean tryRead(EndpointDetails connection) {
            long bytes = 2 * (connection.getReceivedBytesCount() - parsedBytes);
            return headers.tryResize(Math.max(0, bytes - MemoryMeter.SMALL_BYTES));
        }

        /** The library has handed on all that has arrived. */
        void parsed(EndpointDetails connection) {
            parsedBytes = connection.getReceivedBytesCount();
            headers.close();
        }

        void close() {
            headers.close();
            all.shrink(bytesEach);
            count--;
        }
    }
}
