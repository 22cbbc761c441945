package dev.orrery.agent.internal.net;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.orrery.api.OrreryException;
import dev.orrery.protocol.transport.Address;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringTokenizer;
import java.util.stream.Stream;

/**
 * The real {@link LocalNetwork}. The JDK gives neither an IPv6 address's flags, nor routes, nor the interfaces that have
 * no address, so on Linux those come from {@code /proc/net}. Other systems do without them.
 */
public final class SystemNetwork implements LocalNetwork {
    // Flags of an IPv6 address, from linux/if_addr.h.
    private static final int TEMPORARY = 0x01;
    private static final int DEPRECATED = 0x20;
    private static final int TENTATIVE = 0x40;

    /** A router may have a million routes. The default ones come first. */
    private static final int MAX_ROUTES = 16;

    private static final int ANY_PORT = 9;

    @Override
    public List<MachineAddress> addresses() {
        Map<String, Integer> flags = new HashMap<>();
        table("if_inet6", Integer.MAX_VALUE).forEach(row -> flags.put(row.get(0), Integer.parseInt(row.get(4), 16)));
        String defaultDevice = table("route", MAX_ROUTES).stream()
                .filter(row -> row.get(1).equals("00000000") && row.get(7).equals("00000000"))
                .map(row -> row.get(0))
                .findFirst()
                .orElse("");
        List<MachineAddress> found = new ArrayList<>();
        for (NetworkInterface device : interfacesThatAreUp()) {
            List<InetAddress> own = Collections.list(device.getInetAddresses());
            // The JDK lists them in the reverse of the kernel's order.
            Collections.reverse(own);
            for (InetAddress address : own) {
                int flag = flags.getOrDefault(HexFormat.of().formatHex(address.getAddress()), 0);
                // A tentative address cannot be bound until no other machine has turned out to have it.
                if ((flag & TENTATIVE) == 0) {
                    found.add(new MachineAddress(
                            device.getName(),
                            address.isLinkLocalAddress() ? address : withoutInterface(address),
                            (flag & (TEMPORARY | DEPRECATED)) == 0,
                            device.getName().equals(defaultDevice)));
                }
            }
        }
        return found;
    }

    @Override
    public boolean hasInterface(String name) {
        try {
            return NetworkInterface.getByName(name) != null
                    || table("dev", Integer.MAX_VALUE).stream()
                            .anyMatch(row -> row.get(0).startsWith(name + ":"));
        } catch (SocketException e) {
            throw unreadable(e);
        }
    }

    @Override
    public boolean has(InetAddress address) {
        try (DatagramChannel probe = DatagramChannel.open()) {
            probe.bind(new InetSocketAddress(address, 0));
            return true;
        } catch (IOException | UnsupportedAddressTypeException gone) {
            return false;
        }
    }

    /** Connecting a datagram socket picks a route and sends nothing. */
    @Override
    public Optional<InetAddress> sourceToward(InetAddress destination) {
        try (DatagramChannel probe = DatagramChannel.open()) {
            probe.connect(new InetSocketAddress(destination, ANY_PORT));
            return Optional.of(((InetSocketAddress) probe.getLocalAddress()).getAddress());
        } catch (IOException | UnsupportedAddressTypeException noRoute) {
            return Optional.empty();
        }
    }

    private static List<NetworkInterface> interfacesThatAreUp() {
        try {
            return NetworkInterface.networkInterfaces()
                    .filter(SystemNetwork::isUp)
                    .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
                    .toList();
        } catch (SocketException e) {
            // The JDK throws when no interface has an address, as in a new network namespace.
            if (String.valueOf(e.getMessage()).startsWith("No network interfaces")) {
                return List.of();
            }
            throw unreadable(e);
        }
    }

    /** The JDK appends the interface's name to every IPv6 address, but only a link-local one needs it. */
    private static InetAddress withoutInterface(InetAddress address) {
        return Address.of(new InetSocketAddress(address, 0)).toSocketAddress().getAddress();
    }

    private static boolean isUp(NetworkInterface device) {
        try {
            return device.isUp();
        } catch (SocketException justRemoved) {
            return false;
        }
    }

    /** The words of each line of a file in {@code /proc/net}; no lines if it cannot be read. */
    private static List<List<String>> table(String file, int maxLines) {
        try (Stream<String> lines = Files.lines(Path.of("/proc/net", file), ISO_8859_1)) {
            return lines.limit(maxLines).map(SystemNetwork::words).toList();
        } catch (IOException | UncheckedIOException notLinux) {
            return List.of();
        }
    }

    private static List<String> words(String line) {
        List<String> words = new ArrayList<>();
        for (StringTokenizer tokens = new StringTokenizer(line); tokens.hasMoreTokens(); ) {
            words.add(tokens.nextToken());
        }
        return words;
    }

    private static OrreryException unreadable(SocketException cause) {
        return new OrreryException(UNAVAILABLE, "cannot list this machine's addresses: " + cause.getMessage());
    }
}
