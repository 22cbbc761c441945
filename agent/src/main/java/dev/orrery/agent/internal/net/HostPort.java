package dev.orrery.agent.internal.net;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A host name or IP address with a port, not yet resolved. */
public record HostPort(String host, int port) {
    private static final Pattern FORM =
            Pattern.compile("(?:\\[([0-9a-fA-F:.]+(?:%[\\w.-]+)?)]|([\\w.-]+))(?::([0-9]{1,5}))?");
    private static final int MAX_PORT = 65_535;

    /** Reads {@code host}, {@code host:port}, {@code [::1]} or {@code [::1]:port}. */
    public static HostPort parse(String text, int defaultPort) {
        Matcher form = FORM.matcher(text.strip());
        if (form.matches()) {
            String host = form.group(1) != null ? form.group(1) : form.group(2);
            int port = form.group(3) == null ? defaultPort : Integer.parseInt(form.group(3));
            if (port <= MAX_PORT && !host.chars().allMatch(Character::isDigit)) {
                return new HostPort(host, port);
            }
        }
        throw new OrreryException(
                BAD_INPUT,
                "'" + text + "' is not an address: write HOST:PORT, such as 10.0.0.5:" + defaultPort + " or [::1]:"
                        + defaultPort);
    }

    public static HostPort of(InetSocketAddress address) {
        return new HostPort(address.getAddress().getHostAddress(), address.getPort());
    }

    /** Whether resolving it needs no name service. */
    public boolean isLiteral() {
        return host.contains(":") || host.chars().allMatch(c -> c == '.' || Character.isDigit(c));
    }

    public List<InetSocketAddress> resolveAll() throws UnknownHostException {
        return Arrays.stream(InetAddress.getAllByName(host))
                .map(address -> new InetSocketAddress(address, port))
                .toList();
    }

    public InetSocketAddress resolve() {
        try {
            return resolveAll().get(0);
        } catch (UnknownHostException e) {
            throw new OrreryException(BAD_INPUT, "the host name '" + host + "' does not resolve");
        }
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
