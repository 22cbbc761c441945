package dev.orrery.agent.internal.net;

import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** A machine whose addresses and routes a test sets. It always has the interface eth0. */
public final class FakeNetwork implements LocalNetwork {
    private final Map<InetAddress, InetAddress> routes = new ConcurrentHashMap<>();
    private volatile List<MachineAddress> addresses = List.of();

    /** Each is an interface and an address, perhaps followed by "temporary" or by "default" for the default route. */
    public FakeNetwork set(String... lines) {
        addresses = Stream.of(lines)
                .map(line -> List.of(line.strip().split(" ")))
                .map(words -> new MachineAddress(
                        words.get(0), ip(words.get(1)), !words.contains("temporary"), words.contains("default")))
                .toList();
        return this;
    }

    public FakeNetwork route(String destination, String source) {
        routes.put(ip(destination), ip(source));
        return this;
    }

    static InetAddress ip(String literal) {
        return new HostPort(literal, 0).resolve().getAddress();
    }

    @Override
    public List<MachineAddress> addresses() {
        return addresses;
    }

    @Override
    public boolean hasInterface(String name) {
        return name.equals("eth0")
                || addresses.stream().anyMatch(each -> each.device().equals(name));
    }

    @Override
    public boolean has(InetAddress address) {
        return addresses.stream().anyMatch(each -> each.address().equals(address));
    }

    @Override
    public Optional<InetAddress> sourceToward(InetAddress destination) {
        return Optional.ofNullable(routes.get(destination));
    }
}
