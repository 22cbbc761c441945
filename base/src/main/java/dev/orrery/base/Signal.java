package dev.orrery.base;

import java.util.Arrays;

/** Tells that something has changed. Listeners are called in the middle of the change, so they should only take note of it. */
public final class Signal {
    private static final Runnable[] NOBODY = {};

    private Runnable[] listeners = NOBODY;

    public void listen(Runnable listener) {
        listeners = Arrays.copyOf(listeners, listeners.length + 1);
        listeners[listeners.length - 1] = listener;
    }

    public void fire() {
        for (Runnable listener : listeners) {
            listener.run();
        }
    }
}
