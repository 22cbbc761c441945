package dev.orrery.agent.internal.net;

import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the address of this machine that peers are most likely to be able to use. Each of these rules decides only
 * among addresses that the rules before it rank alike.
 *
 * <ol>
 *   <li>One that faces a seed or a peer: the route there has it as its source.
 *   <li>One that lasts, and is not link-local.
 *   <li>One that is not on a bridge to containers or virtual machines.
 *   <li>The present one, if it faces a peer, so that peers on two networks do not make the choice swing.
 *   <li>One on the interface of the default route.
 *   <li>An IPv4 one.
 *   <li>The present one.
 * </ol>
 *
 * @param sources the source addresses of the routes to the seeds and peers
 */
record AddressRanking(List<InetAddress> sources, @Nullable InetAddress present) {
    private static final int INTERFACE_ID_BITS = 64;

    /** Of equals, the first. There must be a candidate. */
    MachineAddress best(List<MachineAddress> candidates) {
        Comparator<MachineAddress> order = by(this::facesPeer)
                .thenComparing(by(each -> each.lasting() && !each.address().isLinkLocalAddress()))
                .thenComparing(by(each -> !each.isOnGuestBridge()))
                .thenComparing(by(each -> facesPeer(each) && each.address().equals(present)))
                .thenComparing(by(MachineAddress::onDefaultRoute))
                .thenComparing(by(each -> each.address() instanceof Inet4Address))
                .thenComparing(by(each -> each.address().equals(present)));
        return candidates.stream()
                .reduce((best, next) -> order.compare(next, best) > 0 ? next : best)
                .orElseThrow();
    }

    /** The kernel prefers a temporary IPv6 address as a source. The lasting one of the same prefix faces the same way. */
    boolean facesPeer(MachineAddress candidate) {
        InetAddress address = candidate.address();
        int freeBits = address instanceof Inet6Address ? INTERFACE_ID_BITS : 0;
        return sources.stream()
                .anyMatch(source -> AddressSpec.sharePrefix(source.getAddress(), address.getAddress(), freeBits));
    }

    private static Comparator<MachineAddress> by(Predicate<MachineAddress> isBetter) {
        return Comparator.comparing(isBetter::test);
    }
}
