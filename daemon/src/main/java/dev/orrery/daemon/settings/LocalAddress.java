package dev.orrery.daemon.settings;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.OrreryException;
import dev.orrery.server.dns.IpLiteral;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** An address of this machine, which an option may give by its interface or by its network. */
final class LocalAddress {
    private static final int EXAMPLE_PORT = 7460;
    private static final Pattern NETWORK =
            Pattern.compile("(?:\\[([0-9a-fA-F:]+)/(\\d{1,3})]|([0-9.]+|[0-9a-fA-F:]+)/(\\d{1,3}))(:\\d+)?");

    private LocalAddress() {}

    /** Turns {@code eth0}, {@code 10.0.0.0/8} or {@code [fd00::/8]} into an address, and keeps any port. Other text stays. */
    static String expand(String option, String text) {
        try {
            return expand(option, text.strip(), LocalAddress::interfaces);
        } catch (UncheckedIOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot list this machine's addresses: " + e.getMessage());
        }
    }

    static InetSocketAddress resolve(String option, String text, int defaultPort) {
        return HostPort.parse(expand(option, text), defaultPort).resolve();
    }

    /** {@code machine} gives the addresses of each interface that is up. It is not asked about a plain address. */
    static String expand(String option, String text, Supplier<Map<String, List<InetAddress>>> machine) {
        if (text.contains("/")) {
            Matcher form = NETWORK.matcher(text);
            if (!form.matches()) {
                throw notNetwork(option, text);
            }
            int group = form.group(1) != null ? 1 : 3;
            Predicate<InetAddress> inside = network(form.group(group), Integer.parseInt(form.group(group + 1)))
                    .orElseThrow(() -> notNetwork(option, text));
            Map<String, List<InetAddress>> all = machine.get();
            List<InetAddress> found = all.values().stream()
                    .flatMap(List::stream)
                    .filter(inside)
                    .distinct()
                    .toList();
            return only(option, text, found, all) + Objects.requireNonNullElse(form.group(5), "");
        }
        HostPort given = parse(option, text);
        Map<String, List<InetAddress>> all = given.isLiteral() ? Map.of() : machine.get();
        List<InetAddress> own = all.get(given.host());
        if (own == null) {
            return text;
        }
        List<InetAddress> version4 =
                own.stream().filter(Inet4Address.class::isInstance).toList();
        List<InetAddress> routed =
                own.stream().filter(address -> !address.isLinkLocalAddress()).toList();
        return only(option, text, version4.isEmpty() ? routed : version4, all)
                + text.substring(given.host().length());
    }

    private static HostPort parse(String option, String text) {
        try {
            return HostPort.parse(text, EXAMPLE_PORT);
        } catch (OrreryException e) {
            throw new OrreryException(BAD_INPUT, option + " " + e.getMessage());
        }
    }

    private static String only(
            String option, String text, List<InetAddress> found, Map<String, List<InetAddress>> all) {
        if (found.size() == 1) {
            return found.get(0) instanceof Inet4Address ? shown(found.get(0)) : "[" + shown(found.get(0)) + "]";
        }
        String choices = (found.isEmpty() ? all.values().stream().flatMap(List::stream) : found.stream())
                .map(LocalAddress::shown)
                .collect(Collectors.joining(", "));
        throw new OrreryException(
                BAD_INPUT,
                option + " " + text + " matches "
                        + (found.isEmpty()
                                ? "none of this machine's addresses (" + choices + ")"
                                : "several addresses (" + choices + "): give one"));
    }

    /**
     * The address as text. The JDK appends the interface's name to every IPv6 address, but only a link-local one needs
     * it.
     */
    private static String shown(InetAddress address) {
        return address.isLinkLocalAddress()
                ? address.getHostAddress()
                : address.getHostAddress().replaceFirst("%.*", "");
    }

    private static Optional<Predicate<InetAddress>> network(String base, int bits) {
        return IpLiteral.parse(base)
                .map(InetAddress::getAddress)
                .filter(bytes -> bits <= bytes.length * Byte.SIZE)
                .map(bytes -> {
                    int free = bytes.length * Byte.SIZE - bits;
                    BigInteger prefix = new BigInteger(1, bytes).shiftRight(free);
                    return address -> address.getAddress().length == bytes.length
                            && new BigInteger(1, address.getAddress())
                                    .shiftRight(free)
                                    .equals(prefix);
                });
    }

    private static OrreryException notNetwork(String option, String text) {
        return new OrreryException(
                BAD_INPUT,
                option + " '" + text + "' is not a network such as 10.0.0.0/8, 10.0.0.0/8:7460 or [fd00::/8]:7460");
    }

    private static Map<String, List<InetAddress>> interfaces() {
        try {
            Map<String, List<InetAddress>> all = new TreeMap<>();
            for (NetworkInterface device : NetworkInterface.networkInterfaces().toList()) {
                all.put(device.getName(), device.isUp() ? device.inetAddresses().toList() : List.of());
            }
            return all;
        } catch (SocketException e) {
            throw new UncheckedIOException(e);
        }
    }
}
