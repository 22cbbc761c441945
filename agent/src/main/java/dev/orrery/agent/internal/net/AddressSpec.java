package dev.orrery.agent.internal.net;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An address of this machine as an option gives it, with or without a port. It is either fixed, as {@code 10.0.0.5} or a
 * host name is, or it selects among the machine's addresses, as {@code eth0} and {@code 10.0.0.0/8} do.
 */
public final class AddressSpec {
    private static final int EXAMPLE_PORT = 7460;

    /** It is a class of its own so that a plain address does not pay for compiling the pattern. */
    private static final class Cidr {
        static final String OCTET = "(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)";
        static final Pattern FORM = Pattern.compile("(?:\\[([0-9a-fA-F]*:[0-9a-fA-F:]+)/(\\d{1,3})]|(" + OCTET
                + "(?:\\." + OCTET + "){3}|[0-9a-fA-F]*:[0-9a-fA-F:]+)/(\\d{1,3}))(:\\d+)?");

        private Cidr() {}
    }

    private final String description;
    private final String host;
    private final OptionalInt port;
    private final @Nullable UnaryOperator<List<MachineAddress>> selector;

    private AddressSpec(
            String description, String host, OptionalInt port, @Nullable UnaryOperator<List<MachineAddress>> selector) {
        this.description = description;
        this.host = host;
        this.port = port;
        this.selector = selector;
    }

    /** The network is asked only whether a name is an interface's. */
    public static AddressSpec parse(String option, String given, LocalNetwork network) {
        String text = given.strip();
        if (text.contains("/")) {
            return parseNetwork(option, text);
        }
        HostPort parsed = hostPort(option, text);
        String host = parsed.host();
        boolean givesPort = text.lastIndexOf(':') > text.lastIndexOf(']');
        return new AddressSpec(
                option + " " + text,
                host,
                givesPort ? OptionalInt.of(parsed.port()) : OptionalInt.empty(),
                !parsed.isLiteral() && network.hasInterface(host) ? all -> ofInterface(host, all) : null);
    }

    /** The address that an option stands for on this machine now, for a listener that does not follow changes. */
    public static InetSocketAddress resolve(String option, String text, int defaultPort) {
        LocalNetwork network = new SystemNetwork();
        return parse(option, text, network).resolve(defaultPort, network);
    }

    boolean isFixed() {
        return selector == null;
    }

    int port(int defaultPort) {
        return port.orElse(defaultPort);
    }

    /** The address that it stands for now. Throws if there is none, or there are several. */
    InetSocketAddress resolve(int defaultPort, LocalNetwork network) {
        if (isFixed()) {
            return new HostPort(host, port(defaultPort)).resolve();
        }
        List<MachineAddress> all = network.addresses();
        List<MachineAddress> found = select(all);
        if (found.stream().map(MachineAddress::address).distinct().count() != 1) {
            throw new OrreryException(
                    BAD_INPUT,
                    found.isEmpty()
                            ? mismatch(all)
                            : description + " matches several addresses (" + shown(found) + "): give one");
        }
        return new InetSocketAddress(found.get(0).address(), port(defaultPort));
    }

    /** Those of the machine's addresses that it selects. */
    List<MachineAddress> select(List<MachineAddress> all) {
        return selector == null ? List.of() : selector.apply(all);
    }

    /** Says that it selects none of these. */
    String mismatch(List<MachineAddress> all) {
        return description + " matches none of this machine's addresses (" + shown(all) + ")";
    }

    @Override
    public String toString() {
        return description;
    }

    /** The interface's IPv4 addresses, or else its IPv6 ones that can be routed. */
    private static List<MachineAddress> ofInterface(String device, List<MachineAddress> all) {
        List<MachineAddress> own =
                all.stream().filter(each -> each.device().equals(device)).toList();
        List<MachineAddress> version4 = own.stream()
                .filter(each -> each.address() instanceof Inet4Address)
                .toList();
        return version4.isEmpty()
                ? own.stream()
                        .filter(each -> !each.address().isLinkLocalAddress())
                        .toList()
                : version4;
    }

    private static AddressSpec parseNetwork(String option, String text) {
        Matcher form = Cidr.FORM.matcher(text);
        if (!form.matches()) {
            throw notNetwork(option, text);
        }
        int group = form.group(1) != null ? 1 : 3;
        String literal = form.group(group);
        byte[] base;
        try {
            // The brackets keep the JDK from asking the name service about a malformed IPv6 address.
            base = InetAddress.getByName(literal.contains(":") ? "[" + literal + "]" : literal)
                    .getAddress();
        } catch (UnknownHostException malformed) {
            throw notNetwork(option, text);
        }
        int freeBits = base.length * Byte.SIZE - Integer.parseInt(form.group(group + 1));
        if (freeBits < 0) {
            throw notNetwork(option, text);
        }
        OptionalInt port = form.group(5) == null
                ? OptionalInt.empty()
                : OptionalInt.of(hostPort(option, "0.0.0.0" + form.group(5)).port());
        return new AddressSpec(
                option + " " + text,
                literal,
                port,
                all -> all.stream()
                        .filter(each -> sharePrefix(base, each.address().getAddress(), freeBits))
                        .toList());
    }

    /** Whether two addresses are of one version of IP, and differ only in so many of their last bits. */
    static boolean sharePrefix(byte[] one, byte[] other, int freeBits) {
        return one.length == other.length
                && new BigInteger(1, one).xor(new BigInteger(1, other)).bitLength() <= freeBits;
    }

    private static HostPort hostPort(String option, String text) {
        try {
            return HostPort.parse(text, EXAMPLE_PORT);
        } catch (OrreryException e) {
            throw new OrreryException(BAD_INPUT, option + " " + e.getMessage());
        }
    }

    private static OrreryException notNetwork(String option, String text) {
        return new OrreryException(
                BAD_INPUT,
                option + " '" + text + "' is not a network such as 10.0.0.0/8, 10.0.0.0/8:7460 or [fd00::/8]:7460");
    }

    private static String shown(List<MachineAddress> addresses) {
        return addresses.stream().map(each -> each.address().getHostAddress()).collect(Collectors.joining(", "));
    }
}
