package dev.orrery.agent.internal.net;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What this machine is called, and where others can reach it. */
public final class LocalMachine {
    private static final Path KERNEL_HOST_NAME = Path.of("/proc/sys/kernel/hostname");

    private LocalMachine() {}

    public static String name() {
        try {
            // The JDK's own way asks the name service, which is slow or fails on machines that it does not list.
            return Files.isReadable(KERNEL_HOST_NAME)
                    ? Files.readString(KERNEL_HOST_NAME).strip()
                    : InetAddress.getLocalHost().getHostName();
        } catch (IOException e) {
            throw new OrreryException(BAD_INPUT, "this machine's host name is unknown: give the agent a name");
        }
    }

    /** The address to advertise for a socket bound to every interface: the one facing a seed, or the only one. */
    public static InetAddress reachableAddress(InetAddress wildcard, List<HostPort> seeds) throws IOException {
        boolean onlyVersion4 = wildcard instanceof Inet4Address;
        for (HostPort seed : seeds) {
            Optional<InetAddress> facing = facing(seed).filter(found -> isUsable(found, onlyVersion4));
            if (facing.isPresent()) {
                return facing.get();
            }
        }
        List<InetAddress> candidates = new ArrayList<>();
        for (NetworkInterface device : NetworkInterface.networkInterfaces().toList()) {
            if (device.isUp()) {
                device.inetAddresses()
                        .filter(found -> isUsable(found, onlyVersion4))
                        .forEach(candidates::add);
            }
        }
        if (candidates.size() > 1) {
            List<String> choices =
                    candidates.stream().map(InetAddress::getHostAddress).toList();
            throw new OrreryException(
                    BAD_INPUT,
                    "this machine has several addresses (" + String.join(", ", choices)
                            + "): say which one peers should use, with --advertise");
        }
        return candidates.isEmpty() ? InetAddress.getLoopbackAddress() : candidates.get(0);
    }

    private static boolean isUsable(InetAddress address, boolean onlyVersion4) {
        return !address.isLoopbackAddress()
                && !address.isAnyLocalAddress()
                && !address.isLinkLocalAddress()
                && (address instanceof Inet4Address || !onlyVersion4);
    }

    /** Connecting a datagram socket picks a route and sends nothing. */
    private static Optional<InetAddress> facing(HostPort seed) {
        try (DatagramSocket probe = new DatagramSocket()) {
            probe.connect(seed.resolveAll().get(0));
            return Optional.of(probe.getLocalAddress());
        } catch (IOException noRoute) {
            return Optional.empty();
        }
    }
}
