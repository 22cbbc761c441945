package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An IP address and a port. IPv4 is held in its IPv6-mapped form. */
public record Address(long high, long low, int port) {
    private static final long MAPPED_PREFIX = 0xFFFFL << 32;
    private static final int MAX_PORT = 0xFFFF;

    /** The socket address must be resolved. */
    public static Address of(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException(address.getHostString() + " has not been resolved to an IP address");
        }
        ByteBuffer ip = ByteBuffer.wrap(address.getAddress().getAddress());
        return ip.capacity() == Integer.BYTES
                ? ipv4(ip.getInt(), address.getPort())
                : new Address(ip.getLong(), ip.getLong(), address.getPort());
    }

    public static Address ipv4(int ip, int port) {
        return new Address(0, MAPPED_PREFIX | Integer.toUnsignedLong(ip), port);
    }

    private boolean isIpv4() {
        return high == 0 && (low >>> 32) == 0xFFFF;
    }

    public InetSocketAddress toSocketAddress() {
        try {
            byte[] ip = ByteBuffer.allocate(16).putLong(high).putLong(low).array();
            return new InetSocketAddress(InetAddress.getByAddress(ip), port);
        } catch (UnknownHostException e) {
            throw new AssertionError("16 bytes are an address", e);
        }
    }

    public void write(ByteWriter out) {
        out.bool(isIpv4()).varint(port);
        if (isIpv4()) {
            out.fixed32((int) low);
        } else {
            out.fixed64(high).fixed64(low);
        }
    }

    public static Address read(ByteReader in) {
        boolean ipv4 = in.bool();
        int port = in.upTo(MAX_PORT);
        return ipv4 ? ipv4(in.fixed32(), port) : new Address(in.fixed64(), in.fixed64(), port);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address that && high == that.high && low == that.low && port == that.port;
    }

    /** Hosts compare hashes that include this, so it is part of the wire format. */
    @Override
    public int hashCode() {
        return Long.hashCode(high * 31 + low) * 65_537 + port;
    }

    @Override
    public String toString() {
        String ip = toSocketAddress().getAddress().getHostAddress();
        return (isIpv4() ? ip : "[" + ip + "]") + ":" + port;
    }
}
