package dev.orrery.agent.internal.diagnostics;

import static dev.orrery.agent.internal.diagnostics.Finding.Status.OK;
import static dev.orrery.agent.internal.diagnostics.Finding.Status.PROBLEM;

import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.protocol.transport.HandshakeProbe.LargePackets;
import dev.orrery.protocol.transport.Transport;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds paths that drop large packets. Heartbeats cross such a path, so its hosts look healthy while their rows are stuck. */
final class PacketSizeCheck {
    private static final int IPV6_AND_UDP_HEADER_BYTES = 48;

    private PacketSizeCheck() {}

    /** @param answering the name of the agent at each address that has just answered a small packet */
    static List<Finding> run(ReachabilityProbe prober, Map<InetSocketAddress, String> answering) {
        Set<InetSocketAddress> failing = failing(prober, answering.keySet(), LargePackets.HELLO_AND_REPLY);
        Set<InetSocketAddress> failingOutward = failing(prober, failing, LargePackets.HELLO);
        List<Finding> findings = new ArrayList<>();
        answering.forEach((address, name) -> {
            if (failing.contains(address)) {
                findings.add(new Finding(
                        PROBLEM,
                        "path to " + name + " at " + HostPort.of(address),
                        explain(failingOutward.contains(address) ? "to it" : "from it")));
            }
        });
        if (failing.size() < answering.size()) {
            findings.add(new Finding(
                    OK,
                    "large packets",
                    "pass both ways on " + (answering.size() - failing.size()) + " of " + answering.size() + " paths"));
        }
        return findings;
    }

    /** A closed port means that the agent has just stopped, and that the packet got there. */
    private static Set<InetSocketAddress> failing(
            ReachabilityProbe prober, Set<InetSocketAddress> targets, LargePackets large) {
        return prober.probe(targets, large).entrySet().stream()
                .filter(outcome -> outcome.getValue() instanceof ReachabilityProbe.Silent
                        || outcome.getValue() instanceof ReachabilityProbe.Unroutable)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private static String explain(String direction) {
        return String.format(
                Locale.ROOT,
                "small packets pass, but those of %,d bytes %s are lost: look for a tunnel or link with an MTU below %,d"
                        + " whose fragments or ICMP errors are dropped, or a firewall that limits the size of UDP packets",
                Transport.MAX_PACKET_BYTES,
                direction,
                Transport.MAX_PACKET_BYTES + IPV6_AND_UDP_HEADER_BYTES);
    }
}
