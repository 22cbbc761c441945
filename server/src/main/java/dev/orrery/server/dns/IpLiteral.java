package dev.orrery.server.dns;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;

/** Reads an IP address, and never asks a name service. */
public final class IpLiteral {
    private IpLiteral() {}

    public static Optional<InetAddress> parse(String text) {
        try {
            return Optional.of(org.xbill.DNS.Address.getByAddress(text));
        } catch (UnknownHostException notAnAddress) {
            return Optional.empty();
        }
    }
}
