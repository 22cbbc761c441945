package dev.orrery.agent;

import static java.lang.System.Logger.Level.WARNING;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.orrery.agent.net.HostPort;
import dev.orrery.protocol.link.Address;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** Keeps the node's seeds current: a name may not resolve yet, or may come to stand for other hosts. */
final class Seeds {
    private static final long JOINING_SECONDS = 1;
    private static final long JOINED_SECONDS = 30;

    private final List<HostPort> seeds;
    private final Udp udp;
    private final Loop loop;
    private final Log log;
    private final Map<HostPort, List<InetSocketAddress>> resolved = new HashMap<>();
    private final CountDownLatch stop = new CountDownLatch(1);

    Seeds(List<HostPort> seeds, Udp udp, Loop loop, Log log) {
        this.seeds = seeds;
        this.udp = udp;
        this.loop = loop;
        this.log = log;
    }

    void start(Threads threads) {
        seeds.stream().filter(HostPort::isLiteral).forEach(this::resolve);
        if (!seeds.stream().allMatch(HostPort::isLiteral)) {
            threads.start("resolver", this::resolveUntilStopped);
        }
    }

    void stop() {
        stop.countDown();
    }

    private void resolveUntilStopped() {
        try {
            do {
                seeds.forEach(this::resolve);
            } while (!stop.await(loop.isJoined() ? JOINED_SECONDS : JOINING_SECONDS, SECONDS));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void resolve(HostPort seed) {
        List<InetSocketAddress> found;
        try {
            found = seed.resolveAll().stream()
                    .sorted(Comparator.comparing(InetSocketAddress::toString))
                    .toList();
        } catch (UnknownHostException e) {
            // What it last resolved to stays in use.
            if (resolved.putIfAbsent(seed, List.of()) == null) {
                log.log(WARNING, "the seed " + seed + " does not resolve; it will be tried again");
            }
            return;
        }
        if (!found.equals(resolved.put(seed, found))) {
            warnIfOutOfReach(seed, found);
            List<Address> all = seeds.stream()
                    .flatMap(each -> resolved.getOrDefault(each, List.of()).stream())
                    .filter(address -> udp.canReach(address.getAddress()))
                    .map(Address::of)
                    .distinct()
                    .toList();
            loop.tell(node -> node.seeds(all));
        }
    }

    private void warnIfOutOfReach(HostPort seed, List<InetSocketAddress> found) {
        boolean confined = udp.address().getAddress().isLoopbackAddress();
        if (found.stream()
                .map(InetSocketAddress::getAddress)
                .noneMatch(address -> udp.canReach(address) && (!confined || address.isLoopbackAddress()))) {
            log.log(
                    WARNING,
                    "the seed " + seed + " is out of reach of " + HostPort.of(udp.address())
                            + ": bind an address on the seed's network, with --bind");
        }
    }
}
