package dev.orrery.agent.internal.net;

import java.net.InetAddress;
import java.util.List;
import java.util.Optional;

/** This machine's addresses and routes, as they are at the moment of each call. No method sends a packet. */
public interface LocalNetwork {
    /** The addresses of the interfaces that are up, each interface's primary address first. */
    List<MachineAddress> addresses();

    /** Whether there is such an interface, even one that is down or has no address. */
    boolean hasInterface(String name);

    /** Whether the machine still has the address. This costs far less than {@link #addresses}. */
    boolean has(InetAddress address);

    /** The source address of the route to a destination; empty if there is no route. */
    Optional<InetAddress> sourceToward(InetAddress destination);
}
