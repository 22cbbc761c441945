package dev.orrery.protocol.transport;

import java.util.function.Consumer;

/**
 * A message that {@link Transport#deliver} has queued. It first goes out at the end of the turn, so its options can still be
 * set. Exactly one of its listeners is called, unless it is cancelled, and never before {@code deliver} has returned.
 */
public interface Transfer {
    /** Why a message was given up. The peer may have it all the same, if only acknowledgements were lost. */
    enum Failure {
        /** It is too large, or this host has no memory to queue it. */
        NO_ROOM_HERE,
        NO_ROOM_AT_PEER,
        /** Its deadline passed, or the peer acknowledged nothing for {@link Transport#giveUpMillis}. */
        TIMED_OUT
    }

    Transfer onReceived(Runnable listener);

    Transfer onFailed(Consumer<Failure> listener);

    /** When to give up. The default is 30 s from now, and 1 s more for each 2 kB. */
    Transfer deadline(long atMillis);

    /** Says that a second copy would do no harm, which spares the peer from remembering the first. */
    Transfer idempotent();

    Transfer ackDelay(AckDelay longest);

    /** Sends what the path has room for now, for a caller that is about to do long work in this turn. */
    Transfer sendNow();

    /** Whether it is still waiting, or on its way. */
    boolean isOpen();

    /** Stops sending it. The peer may have it already. */
    void cancel();
}
