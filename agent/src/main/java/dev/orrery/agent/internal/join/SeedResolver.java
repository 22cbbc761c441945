package dev.orrery.agent.internal.join;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.lang.System.Logger.Level.WARNING;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.overlay.mesh.Mesh;
import dev.orrery.protocol.transport.Address;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** Keeps the node's seeds, or neighbours, current: a name may not resolve yet, or may come to stand for other hosts. */
public final class SeedResolver {
    public static final int DEFAULT_PORT = 7460;

    private static final long JOINING_SECONDS = 1;
    private static final long JOINED_SECONDS = 30;

    /** Held for the whole of a change, from the disk to the node. */
    public final Object editing = new Object();

    /** Each with its link's cost, which only a mesh has. */
    private final Map<HostPort, Double> seeds;

    private final boolean mesh;
    private final DatagramPort port;
    private final EventLoop loop;
    private final WorkerPool workers;
    private final AgentLog log;
    private final Map<HostPort, List<InetSocketAddress>> resolved = new HashMap<>();
    private final CountDownLatch stop = new CountDownLatch(1);
    private boolean resolving;

    /** Agents that were found behind a seed which led this one back to itself. */
    private List<Address> behindSeeds = List.of();

    public SeedResolver(
            Map<HostPort, Double> seeds,
            boolean mesh,
            DatagramPort port,
            EventLoop loop,
            WorkerPool workers,
            AgentLog log) {
        this.seeds = new LinkedHashMap<>(seeds);
        this.mesh = mesh;
        this.port = port;
        this.loop = loop;
        this.workers = workers;
        this.log = log;
    }

    public static HostPort parse(String address) {
        HostPort seed = HostPort.parse(address, DEFAULT_PORT);
        if (seed.port() == 0) {
            throw new OrreryException(BAD_INPUT, "cannot join " + seed + ": give the port that agent is bound to");
        }
        return seed;
    }

    /** The node gets the literal addresses in one go, since it may act on the first that it has. */
    public synchronized void start() {
        seeds.keySet().stream().filter(HostPort::isLiteral).forEach(seed -> take(seed, lookUp(seed)));
        if (!seeds.isEmpty()) {
            publish();
        }
        keepResolving();
    }

    /** While this agent is alone, searches for others behind each seed that leads back to it. */
    public void searchBehindLoadBalancers(LoadBalancedSeeds balancers) {
        ConflatingQueue<Address> selves = new ConflatingQueue<>(workers, seed -> {
            try {
                if (isSeed(seed) && loop.read(Node::headcount).alive() <= 1) {
                    joinAlsoThrough(balancers.behind(seed));
                }
            } catch (OrreryException e) {
                if (!loop.isStopped()) {
                    log.warn("cannot look for other agents behind the seed " + seed + ": " + e.getMessage(), null);
                }
            }
        });
        loop.onReachedSelf(selves::offer);
    }

    public void stop() {
        stop.countDown();
    }

    public synchronized List<HostPort> given() {
        return List.copyOf(seeds.keySet());
    }

    /** What the seeds last resolved to. */
    public synchronized List<Address> addresses() {
        return seeds.keySet().stream()
                .flatMap(seed -> resolved.getOrDefault(seed, List.of()).stream())
                .map(Address::of)
                .toList();
    }

    /** For when the port has been bound to another address. */
    public synchronized void publishAgain() {
        publish();
    }

    public void add(HostPort seed, double cost) {
        List<InetSocketAddress> found = lookUp(seed);
        synchronized (this) {
            seeds.put(seed, cost);
            take(seed, found);
            publish();
            keepResolving();
        }
    }

    public synchronized void remove(HostPort seed) {
        seeds.remove(seed);
        resolved.remove(seed);
        behindSeeds = List.of();
        publish();
    }

    /** A mesh has no seeds, and its neighbours stay. */
    public void replace(List<HostPort> wanted) {
        if (!mesh) {
            List<HostPort> before = given();
            wanted.stream().filter(seed -> !before.contains(seed)).forEach(seed -> add(seed, Mesh.NO_COST));
            before.stream().filter(seed -> !wanted.contains(seed)).forEach(this::remove);
        }
    }

    private synchronized boolean isSeed(Address address) {
        return resolved.values().stream().flatMap(List::stream).map(Address::of).anyMatch(address::equals);
    }

    private synchronized void joinAlsoThrough(List<Address> others) {
        if (!others.isEmpty()) {
            behindSeeds = others;
            publish();
        }
    }

    private void keepResolving() {
        if (!resolving && !seeds.keySet().stream().allMatch(HostPort::isLiteral)) {
            workers.start("resolver", this::resolveUntilStopped);
            resolving = true;
        }
    }

    private void resolveUntilStopped() {
        try {
            do {
                given().forEach(seed -> log.guard("the search for " + describe(seed), () -> resolve(seed)));
            } while (!stop.await(loop.isJoined() ? JOINED_SECONDS : JOINING_SECONDS, SECONDS));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void resolve(HostPort seed) {
        List<InetSocketAddress> found = lookUp(seed);
        synchronized (this) {
            if (seeds.containsKey(seed) && take(seed, found)) {
                publish();
            }
        }
    }

    /** Empty if the name does not resolve. */
    static List<InetSocketAddress> lookUp(HostPort seed) {
        try {
            return seed.resolveAll().stream()
                    .sorted(Comparator.comparing(InetSocketAddress::toString))
                    .toList();
        } catch (UnknownHostException e) {
            return List.of();
        }
    }

    /** Records a seed's addresses, and returns whether they have changed. */
    private boolean take(HostPort seed, List<InetSocketAddress> found) {
        if (found.isEmpty()) {
            // What it last resolved to stays in use.
            if (resolved.putIfAbsent(seed, found) == null) {
                log.log(WARNING, describe(seed) + " does not resolve; it will be tried again");
            }
            return false;
        }
        if (found.equals(resolved.put(seed, found))) {
            return false;
        }
        warnIfOutOfReach(seed, found);
        return true;
    }

    private void publish() {
        Map<Address, Double> all = new LinkedHashMap<>();
        seeds.forEach((seed, cost) -> resolved.getOrDefault(seed, List.of()).stream()
                .filter(address -> port.canReach(address.getAddress()))
                .forEach(address -> all.put(Address.of(address), cost)));
        behindSeeds.forEach(address -> all.put(address, Mesh.NO_COST));
        loop.tell(mesh ? node -> node.mesh().name(all) : node -> node.seeds(List.copyOf(all.keySet())));
    }

    private void warnIfOutOfReach(HostPort seed, List<InetSocketAddress> found) {
        if (loop.blockedReason().isPresent()) {
            // The port may be on loopback only until the agent has an address.
            return;
        }
        boolean confined = port.address().getAddress().isLoopbackAddress();
        if (found.stream()
                .map(InetSocketAddress::getAddress)
                .noneMatch(address -> port.canReach(address) && (!confined || address.isLoopbackAddress()))) {
            log.log(
                    WARNING,
                    describe(seed) + " is out of reach of " + HostPort.of(port.address())
                            + ": bind an address on its network, with --bind");
        }
    }

    private String describe(HostPort seed) {
        return (mesh ? "the neighbour " : "the seed ") + seed;
    }
}
