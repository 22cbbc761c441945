package dev.orrery.server.dashboard;

import java.util.List;

/**
 * Lets the dashboard crash hosts and partition the network. Only the demo provides this. Any thread may call any
 * method.
 */
public interface FaultControls {
    /** Called whenever a browser that may use it signs in. */
    void opened();

    /** The hosts that were killed and not revived. */
    List<String> killed();

    /** The hosts on the far side of the split, if there is one. */
    List<String> cutOff();

    void kill(String host);

    void revive(String host);

    void split();

    void heal();
}
