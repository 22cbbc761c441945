package dev.orrery.agent.internal.net;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says which address an agent should bind and which it should advertise, given its options and the network as it is. */
public final class AddressPolicy {
    /**
     * @param lack why there is no address for peers to use, in which case the addresses are the earlier ones, or are on
     *     loopback; empty if there is one
     * @param tentative whether a better choice is likely to appear, as when the network is only partly up
     */
    public record Choice(InetAddress bound, InetAddress advertised, Optional<String> lack, boolean tentative) {}

    private record Pick(InetAddress address, Optional<String> lack, boolean tentative) {
        static Pick fixed(InetAddress address) {
            return new Pick(address, Optional.empty(), false);
        }
    }

    private static final Choice LOOPBACK =
            new Choice(InetAddress.getLoopbackAddress(), InetAddress.getLoopbackAddress(), Optional.empty(), true);

    private final AddressSpec bind;
    private final @Nullable AddressSpec advertise;
    private final LocalNetwork network;
    private final @Nullable InetAddress fixedBound;
    private final @Nullable InetAddress fixedAdvertised;

    /** Host names are resolved here, once. */
    public AddressPolicy(AddressSpec bind, @Nullable AddressSpec advertise, LocalNetwork network) {
        this.bind = bind;
        this.advertise = advertise;
        this.network = network;
        fixedBound = bind.isFixed() ? bind.resolve(0, network).getAddress() : null;
        fixedAdvertised = advertise != null && advertise.isFixed()
                ? advertise.resolve(0, network).getAddress()
                : null;
        if (advertise != null
                && (advertise.port(1) == 0 || (fixedAdvertised != null && fixedAdvertised.isAnyLocalAddress()))) {
            throw new OrreryException(
                    BAD_INPUT, "cannot use " + advertise + ": give an address that peers can send to");
        }
    }

    /** The same, but for the address to bind. */
    AddressPolicy boundTo(InetAddress address) {
        return new AddressPolicy(
                AddressSpec.parse("--bind", new HostPort(address.getHostAddress(), 0).toString(), network),
                advertise,
                network);
    }

    public LocalNetwork network() {
        return network;
    }

    /** Whether no change to the machine's addresses concerns the agent. */
    public boolean isFixed() {
        return fixedBound != null && !fixedBound.isAnyLocalAddress() && (advertise == null || advertise.isFixed());
    }

    /** Whether the operator named an interface or a network, so that loopback cannot stand in for it. */
    public boolean selects() {
        return !bind.isFixed() || (advertise != null && !advertise.isFixed());
    }

    /** Whether there is a socket to bind for the choice. If not, the interface or network has no address yet. */
    boolean canBind(Choice choice) {
        return bind.isFixed() || choice.lack().isEmpty();
    }

    /** Whether the machine still has the addresses that were chosen from among its own. */
    boolean isStillThere(Choice choice) {
        return (fixedBound != null || network.has(choice.bound()))
                && (fixedAdvertised != null || network.has(choice.advertised()));
    }

    public int portToBind(int defaultPort) {
        return bind.port(defaultPort);
    }

    public InetSocketAddress advertised(Choice choice, int boundPort) {
        return new InetSocketAddress(choice.advertised(), advertise == null ? boundPort : advertise.port(boundPort));
    }

    /** The first choice. The seeds' names are looked up only if there are several addresses to choose among. */
    public Choice choose(List<HostPort> seeds) {
        return choose(() -> seeds.stream().flatMap(AddressPolicy::lookUp).toList(), null);
    }

    /** @param peers gives the addresses of the seeds and of some peers */
    Choice choose(Supplier<List<InetAddress>> peers, @Nullable Choice present) {
        List<MachineAddress> all = isFixed() ? List.of() : network.addresses();
        Choice before = present == null ? LOOPBACK : present;
        Pick bound = fixedBound != null ? Pick.fixed(fixedBound) : select(bind, all, peers, before.bound());
        Pick advertised;
        if (advertise != null) {
            advertised = fixedAdvertised != null
                    ? Pick.fixed(fixedAdvertised)
                    : select(advertise, all, peers, before.advertised());
        } else if (bound.address().isAnyLocalAddress()) {
            List<MachineAddress> usable = all.stream()
                    .filter(each -> isUsableFrom(bound.address(), each.address()))
                    .toList();
            advertised = usable.isEmpty()
                    ? new Pick(before.advertised(), Optional.of("this machine has no address but loopback"), true)
                    : best(usable, peers, before.advertised());
        } else {
            advertised = bound;
        }
        return new Choice(
                bound.address(),
                advertised.address(),
                bound.lack().or(advertised::lack),
                bound.tentative() || advertised.tentative());
    }

    private Pick select(
            AddressSpec spec, List<MachineAddress> all, Supplier<List<InetAddress>> peers, InetAddress present) {
        List<MachineAddress> selected = spec.select(all);
        return selected.isEmpty()
                ? new Pick(present, Optional.of(spec.mismatch(all)), true)
                : best(selected, peers, present);
    }

    private Pick best(List<MachineAddress> candidates, Supplier<List<InetAddress>> peers, InetAddress present) {
        List<InetAddress> others = candidates.size() == 1 ? List.of() : peers.get();
        List<InetAddress> sources = others.stream()
                .flatMap(peer -> network.sourceToward(peer).stream())
                .toList();
        AddressRanking ranking = new AddressRanking(sources, present);
        MachineAddress best = ranking.best(candidates);
        boolean lacksRoute = !others.isEmpty() && sources.isEmpty();
        boolean lastResort = best.isOnGuestBridge() || best.address().isLinkLocalAddress();
        return new Pick(best.address(), Optional.empty(), lacksRoute || (lastResort && !ranking.facesPeer(best)));
    }

    /** A link-local IPv6 address means nothing without the name that each peer has for the link. */
    private static boolean isUsableFrom(InetAddress wildcard, InetAddress address) {
        return !address.isLoopbackAddress()
                && (address instanceof Inet4Address
                        || !(wildcard instanceof Inet4Address || address.isLinkLocalAddress()));
    }

    private static Stream<InetAddress> lookUp(HostPort seed) {
        try {
            return seed.resolveAll().stream().map(InetSocketAddress::getAddress);
        } catch (UnknownHostException notYet) {
            return Stream.empty();
        }
    }
}
