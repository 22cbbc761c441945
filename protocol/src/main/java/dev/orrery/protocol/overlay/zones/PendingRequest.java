package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Time;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.transport.Address;
import java.util.List;
import java.util.function.Consumer;

/**
 * Takes an errand to one row's hosts, and waits for their tally. It asks again each second, so a representative that dies
 * after taking the errand is noticed as surely as one that never took it, and the next one is tried.
 */
final class PendingRequest {
    private static final long FIRST_RETRY_MILLIS = 200;
    private static final long CHECK_MILLIS = 1_000;

    /** How long a row's hosts may all ignore the errand before they count as missing. */
    private static final long SILENCE_MILLIS = 2_000;

    final Row row;

    /** False if the errand is for only part of the row. */
    final boolean wholeRow;

    final Consumer<Reply> done;

    private final NodeContext context;
    private final byte[] message;
    private final long deadline;
    private final List<Contact> contacts;
    private int attempt = -1;
    private boolean taken;
    private long askedAt = Time.LONG_AGO;
    private long silentSince;
    private long retryMillis;

    PendingRequest(
            NodeContext context, Row row, boolean wholeRow, byte[] message, long deadline, Consumer<Reply> done) {
        this.context = context;
        this.row = row;
        this.wholeRow = wholeRow;
        this.message = message;
        this.deadline = deadline;
        this.done = done;
        this.contacts = row.head().contacts();
        this.silentSince = context.now();
    }

    boolean hasGivenUp() {
        return context.now() >= deadline || (!taken && context.time.since(silentSince) >= SILENCE_MILLIS);
    }

    /** The host that took the errand cannot run it. */
    void declined() {
        if (taken) {
            taken = false;
            silentSince = Math.min(silentSince, askedAt);
        }
    }

    /** Asks if it is time to, and returns when to call again. */
    long poll() {
        long now = context.now();
        if (now >= askAt()) {
            if (taken) {
                silentSince = now;
            } else {
                attempt++;
            }
            taken = false;
            askedAt = now;
            int asking = attempt;
            Address address = contacts.get(asking % contacts.size()).address();
            retryMillis = FIRST_RETRY_MILLIS + 2L * context.transport.roundTripMillis(address);
            context.transport.deliver(address, message, () -> {
                taken = true;
                attempt = asking;
            });
        }
        return Math.min(Math.min(deadline, askAt()), taken ? Time.NEVER : silentSince + SILENCE_MILLIS);
    }

    private long askAt() {
        // The transport is already repeating the errand to each host that has been asked.
        boolean allAsked = !taken && attempt >= contacts.size() - 1;
        return askedAt + (taken || allAsked ? CHECK_MILLIS : retryMillis);
    }
}
