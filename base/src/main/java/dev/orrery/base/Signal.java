package dev.orrery.base;

import java.util.Arrays;

/** Tells that something has changed. Listeners are called in the middle of the change, so they should only take note of it. */
public final class Signal {
    /** Hears the signal. */
    public interface Listener {
        void changed();
    }

    private static final Listener[] NOBODY = {};

    private Listener[] listeners = NOBODY;

    public void listen(Listener listener) {
        listeners = Arrays.copyOf(listeners, listeners.length + 1);
        listeners[listeners.length - 1] = listener;
    }

    public void fire() {
        for (Listener listener : listeners) {
            listener.changed();
        }
    }
}
