package dev.orrery.protocol.services;

import dev.orrery.base.Timer;
import dev.orrery.protocol.transport.Transfer;
import org.jspecify.annotations.Nullable;

/** A message that a {@link Messenger} has been given. It may be going directly, through the overlay, or both ways. */
public final class Transmission {
    @Nullable
    Transfer direct;
    /** Routes a copy, if the direct way stays silent. */
    Timer detour = Timer.NONE;
    /** Whether a routed copy is on its way. */
    boolean routed;

    boolean wasRouted;

    private boolean ended;

    Transmission() {}

    /**
     * Whether the network is still working on it, so that a repeat could only queue behind it. A direct datagram never is:
     * nothing tells whether it was lost.
     */
    public boolean isOnItsWay() {
        return !ended && (routed || (direct != null && direct.isOpen()));
    }

    /** Stops sending it. The host may have it already, and a routed copy goes on until its deadline. */
    public void cancel() {
        end();
        if (direct != null) {
            direct.cancel();
        }
    }

    /** The host has it, or it is no longer wanted. */
    void end() {
        ended = true;
        cancelDetour();
    }

    /** The transport is done with it. Its listeners hold the message, and a caller may keep this object for long. */
    void directEnded() {
        direct = null;
        cancelDetour();
    }

    private void cancelDetour() {
        detour.cancel();
        detour = Timer.NONE;
    }
}
