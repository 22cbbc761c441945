package dev.orrery.agent.internal.diagnostics;

import static dev.orrery.agent.internal.diagnostics.Finding.Status.OK;
import static dev.orrery.agent.internal.diagnostics.Finding.Status.PROBLEM;
import static dev.orrery.agent.internal.diagnostics.Finding.Status.WARNING;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.join.SeedResolver;
import dev.orrery.agent.internal.net.AddressPolicy;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.net.UdpPort;
import dev.orrery.agent.internal.runtime.AgentRuntime;
import dev.orrery.agent.internal.runtime.AgentSettings;
import dev.orrery.api.Connectivity;
import dev.orrery.api.Member;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Roster;
import dev.orrery.base.Names;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.HandshakeProbe;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds out why an agent does not join or is not reached, by shaking hands with its seeds, its peers and itself. */
public final class Doctor {
    private static final int MAX_ADDRESSES = 64;
    private static final String ADVERTISED = "advertised address ";

    private final ReachabilityProbe prober;
    private final InetSocketAddress bound;
    private final Predicate<InetAddress> sameVersion;
    private final boolean mesh;
    private final List<Finding> findings = new ArrayList<>();

    private final Set<InetSocketAddress> tried = new HashSet<>();

    /** Where each host that answered as a seed did so. */
    private final Map<String, InetSocketAddress> seen = new HashMap<>();

    /** The name of the agent at each address that has answered. */
    private final Map<InetSocketAddress, String> answering = new LinkedHashMap<>();

    private Doctor(
            ReachabilityProbe prober, InetSocketAddress bound, Predicate<InetAddress> sameVersion, boolean mesh) {
        this.sameVersion = sameVersion;
        this.prober = prober;
        this.bound = bound;
        this.mesh = mesh;
    }

    /**
     * Joins nothing, and takes some seconds if a peer is silent.
     *
     * @param running the agent that was started with these settings; null if none is running
     */
    public static List<Finding> diagnose(AgentSettings settings, @Nullable AgentRuntime running) {
        settings.check();
        String host = running != null ? running.name : settings.hostName();
        List<ClusterKey> keys = settings.currentKeys();
        AddressPolicy policy = settings.addressPolicy();
        List<HostPort> peers = settings.namedPeers();
        AddressPolicy.Choice choice = policy.choose(peers);
        Optional<String> lack = running == null
                ? choice.lack().filter(unused -> policy.selects())
                : running.addresses.awaited().or(running.addresses::lost);
        if (lack.isPresent()) {
            return List.of(new Finding(PROBLEM, "agent " + host, lack.get()));
        }
        InetSocketAddress bound = running != null
                ? running.loop.port().address()
                : new InetSocketAddress(choice.bound(), policy.portToBind(SeedResolver.DEFAULT_PORT));
        BiFunction<Address, List<ClusterKey>, HandshakeProbe> handshakes = settings.handshakes(host);
        ReachabilityProbe prober = new ReachabilityProbe(bound.getAddress(), target -> handshakes.apply(target, keys));
        Doctor doctor;
        try (UdpPort similar = UdpPort.bind(new InetSocketAddress(bound.getAddress(), 0))) {
            doctor = new Doctor(prober, bound, similar::canReach, settings.mesh != null);
        }
        return running != null
                ? doctor.ofRunning(running, peers)
                : doctor.ofStopped(host, port -> policy.advertised(choice, port), peers);
    }

    private List<Finding> ofRunning(AgentRuntime agent, Collection<HostPort> named) {
        Set<HostPort> peers = new LinkedHashSet<>(named);
        Optional<String> problem = agent.problem();
        add(problem.isEmpty() ? OK : PROBLEM, "agent " + agent.name, problem.orElse("has joined"));
        if (agent.loop.hasCrashed()) {
            return findings;
        }
        if (mesh) {
            agent.loop
                    .read(node -> node.mesh().neighbors())
                    .forEach(neighbor -> peers.add(HostPort.parse(neighbor.address(), 0)));
        }
        Connectivity connectivity = agent.loop.connectivity();
        if (connectivity.isCutOff()) {
            add(PROBLEM, "fleet", connectivity.explanation());
        }
        InetSocketAddress advertised =
                HostPort.parse(agent.addresses.address(), 0).resolve();
        checkSeeds(peers, advertised);
        // In a mesh, neighbours answer wherever a packet came from, and the rest are out of reach by design.
        if (!mesh) {
            agent.unreachableReason()
                    .ifPresentOrElse(
                            reason -> add(PROBLEM, ADVERTISED + HostPort.of(advertised), reason),
                            () -> checkOwnAddress(agent.name, advertised));
            if (problem.isEmpty()) {
                checkMembers(agent);
            }
        }
        checkPaths(agent);
        return findings;
    }

    /** @param advertise gives the address to advertise for the port that is bound */
    private List<Finding> ofStopped(String name, IntFunction<InetSocketAddress> advertise, Collection<HostPort> named) {
        InetSocketAddress advertised;
        String subject = "port " + HostPort.of(bound);
        try (DatagramSocket port = new DatagramSocket(bound)) {
            add(OK, subject, "is free");
            advertised = advertise.apply(port.getLocalPort());
            if (!mesh) {
                boolean arrives = arrives(advertised, port);
                add(
                        arrives ? OK : PROBLEM,
                        ADVERTISED + HostPort.of(advertised),
                        arrives ? "leads to this host" : misses());
            }
        } catch (IOException e) {
            advertised = advertise.apply(bound.getPort());
            if (new ReachabilityProbe.Answered(name).equals(probe(advertised))) {
                add(OK, subject, "is held by the agent " + name + ", which answers at " + HostPort.of(advertised));
            } else {
                add(PROBLEM, subject, "cannot be bound (" + e.getMessage() + "): choose another --bind");
            }
        }
        checkSeeds(named, advertised);
        findings.addAll(PacketSizeCheck.run(prober, answering));
        return findings;
    }

    /** A path that drops large packets may keep the members from being listed, so the agent's nearest peers are tried too. */
    private void checkPaths(AgentRuntime agent) {
        Map<Address, Long> stuck = agent.loop.read(Node::stuckUpdates);
        Set<InetSocketAddress> untried = Stream.concat(
                        stuck.keySet().stream(), agent.loop.read(Node::peerAddresses).stream())
                .map(Address::toSocketAddress)
                .filter(address -> !tried.contains(address))
                .limit(MAX_ADDRESSES)
                .collect(Collectors.toSet());
        probe(untried).forEach((address, outcome) -> {
            if (outcome instanceof ReachabilityProbe.Answered answered) {
                answering.put(address, answered.name());
            }
        });
        stuck.forEach((peer, millis) -> add(
                WARNING,
                "updates to " + answering.getOrDefault(peer.toSocketAddress(), "the agent") + " at " + peer,
                "have been on their way for " + millis / 1000
                        + " s, so its answers are old: the path is too narrow for them, or drops large packets"));
        answering.values().removeIf(agent.name::equals);
        findings.addAll(PacketSizeCheck.run(prober, answering));
    }

    private void checkSeeds(Collection<HostPort> named, InetSocketAddress advertised) {
        String kind = mesh ? "neighbour " : "seed ";
        Map<InetSocketAddress, String> subjects = new LinkedHashMap<>();
        for (HostPort seed : named) {
            try {
                for (InetSocketAddress address : seed.resolveAll()) {
                    subjects.putIfAbsent(
                            address,
                            kind
                                    + seed
                                    + (seed.isLiteral()
                                            ? ""
                                            : " (" + address.getAddress().getHostAddress() + ")"));
                }
            } catch (UnknownHostException e) {
                add(PROBLEM, kind + seed, "the name does not resolve");
            }
        }
        Set<InetSocketAddress> targets = subjects.keySet().stream()
                .filter(this::isWithinReach)
                .limit(MAX_ADDRESSES)
                .collect(Collectors.toSet());
        Map<InetSocketAddress, ReachabilityProbe.Outcome> outcomes = probe(targets);
        subjects.forEach((address, subject) -> {
            ReachabilityProbe.Outcome outcome = outcomes.get(address);
            if (outcome instanceof ReachabilityProbe.Answered answered) {
                seen.put(answered.name(), address);
                answering.put(address, answered.name());
                add(OK, subject, "answers as " + answered.name() + ", and accepts this host's key");
            } else if (outcome != null) {
                add(PROBLEM, subject, explain(outcome, address));
            } else if (!isWithinReach(address)) {
                // A name may well have addresses of both versions of IP.
                add(
                        targets.isEmpty() ? PROBLEM : WARNING,
                        subject,
                        "is out of reach of " + HostPort.of(bound) + ": bind an address on its network, with --bind");
            }
        });
        if (!mesh
                && advertised.getAddress().isLoopbackAddress()
                && targets.stream().anyMatch(seed -> !seed.getAddress().isLoopbackAddress())) {
            add(
                    PROBLEM,
                    ADVERTISED + HostPort.of(advertised),
                    "is on loopback, so other machines would send to themselves: correct --advertise");
        }
    }

    private void checkOwnAddress(String name, InetSocketAddress advertised) {
        ReachabilityProbe.Outcome outcome = probe(advertised);
        String subject = ADVERTISED + HostPort.of(advertised);
        if (!(outcome instanceof ReachabilityProbe.Answered answered)) {
            add(PROBLEM, subject, misses());
        } else if (answered.name().equals(name)) {
            add(OK, subject, "leads to this agent");
        } else {
            add(PROBLEM, subject, "leads to another agent, " + answered.name() + ": correct --advertise");
        }
    }

    private void checkMembers(AgentRuntime agent) {
        Roster roster;
        try {
            roster = agent.loop.ask(node -> node.members(Names.ROOT));
        } catch (OrreryException e) {
            add(PROBLEM, "members", "cannot be listed: " + e.getMessage());
            return;
        }
        roster.missing().forEach(zone -> add(WARNING, "zone " + zone, "did not list its members"));
        roster.members().stream()
                .filter(member -> member.address().isEmpty())
                .forEach(group -> add(WARNING, "zone " + group.name(), "has failed hosts: " + group.hosts()));
        List<Member> others = new ArrayList<>(roster.members());
        others.removeIf(member -> member.address().isEmpty() || member.name().equals(agent.name));
        // In a large fleet, try those most likely to be wrong first, and then a random sample.
        Collections.shuffle(others);
        others.sort(Comparator.comparing(
                member -> member.status() == Member.Status.ALIVE && !seen.containsKey(member.name())));
        List<Member> sample = others.stream()
                .limit(MAX_ADDRESSES)
                .sorted(Comparator.comparing(Member::name))
                .toList();
        Map<InetSocketAddress, ReachabilityProbe.Outcome> outcomes =
                probe(sample.stream().map(Doctor::addressOf).collect(Collectors.toSet()));
        int good = 0;
        for (Member member : sample) {
            good += checkMember(member, requireNonNull(outcomes.get(addressOf(member)))) ? 1 : 0;
        }
        if (good > 0) {
            add(OK, "members", good + " of " + sample.size() + " tried answer at the addresses that they advertise");
        }
    }

    private boolean checkMember(Member member, ReachabilityProbe.Outcome outcome) {
        if (outcome.equals(new ReachabilityProbe.Answered(member.name()))) {
            answering.put(addressOf(member), member.name());
            return true;
        }
        String subject = "member " + member.name();
        String advertises = "advertises " + member.address();
        InetSocketAddress actual = seen.get(member.name());
        if (actual != null) {
            add(
                    PROBLEM,
                    subject,
                    "answers at " + HostPort.of(actual) + " but " + advertises
                            + ", where it does not: correct its --advertise");
        } else if (member.status() == Member.Status.FAILED) {
            add(WARNING, subject, "has failed. It " + advertises + ": " + explain(outcome, addressOf(member)));
        } else {
            boolean isAbsent =
                    outcome instanceof ReachabilityProbe.Closed || outcome instanceof ReachabilityProbe.Silent;
            String cause = isAbsent
                    ? "it does not answer there, so its --advertise is wrong or a firewall turns away what comes in"
                    : explain(outcome, addressOf(member));
            add(PROBLEM, subject, "is in the cluster and " + advertises + ": " + cause);
        }
        return false;
    }

    private static String explain(ReachabilityProbe.Outcome outcome, InetSocketAddress address) {
        if (outcome instanceof ReachabilityProbe.Refused refused) {
            return refused.reason().explain(Address.of(address));
        }
        if (outcome instanceof ReachabilityProbe.Answered answered) {
            return "another agent is there, " + answered.name();
        }
        if (outcome instanceof ReachabilityProbe.Closed) {
            return "the machine is up, but UDP port " + address.getPort()
                    + " is closed: start the agent there, and check its --bind and any firewall that rejects";
        }
        if (outcome instanceof ReachabilityProbe.Unroutable unroutable) {
            return "packets cannot be sent there (" + unroutable.reason()
                    + "): check the address, the routes and the firewall";
        }
        return outcome instanceof ReachabilityProbe.NotAnAgent
                ? "something answers, but it is not an Orrery agent: check the port"
                : "no reply in " + ReachabilityProbe.TIMEOUT_MILLIS / 1000 + " s: a firewall blocks UDP port "
                        + address.getPort() + ", or no machine is at that address";
    }

    private static String misses() {
        return "packets sent there do not reach this host: correct --advertise (behind a NAT that does not loop back, ask `orrery doctor` on another host)";
    }

    private ReachabilityProbe.Outcome probe(InetSocketAddress address) {
        return requireNonNull(prober.probe(Set.of(address)).get(address));
    }

    private Map<InetSocketAddress, ReachabilityProbe.Outcome> probe(Set<InetSocketAddress> targets) {
        tried.addAll(targets);
        return prober.probe(targets);
    }

    private boolean isWithinReach(InetSocketAddress other) {
        InetAddress own = bound.getAddress();
        return sameVersion.test(other.getAddress())
                && (!own.isLoopbackAddress() || other.getAddress().isLoopbackAddress());
    }

    /** Whether a datagram sent to the address comes in at the port. */
    private boolean arrives(InetSocketAddress advertised, DatagramSocket port) {
        byte[] nonce = UUID.randomUUID().toString().getBytes(UTF_8);
        DatagramPacket received = new DatagramPacket(new byte[nonce.length], nonce.length);
        long until = MonotonicClock.nowMillis() + ReachabilityProbe.TIMEOUT_MILLIS;
        try (DatagramSocket sender = new DatagramSocket(0, bound.getAddress())) {
            port.setSoTimeout((int) ReachabilityProbe.TIMEOUT_MILLIS);
            // Thrice, in case one is lost. Peers that remember this host may be sending too.
            for (int copy = 0; copy < 3; copy++) {
                sender.send(new DatagramPacket(nonce, nonce.length, advertised));
            }
            do {
                port.receive(received);
            } while (!Arrays.equals(received.getData(), nonce) && MonotonicClock.nowMillis() < until);
            return Arrays.equals(received.getData(), nonce);
        } catch (IOException silence) {
            return false;
        }
    }

    private static InetSocketAddress addressOf(Member member) {
        return HostPort.parse(member.address(), 0).resolve();
    }

    private void add(Finding.Status status, String subject, String detail) {
        findings.add(new Finding(status, subject, detail));
    }
}
