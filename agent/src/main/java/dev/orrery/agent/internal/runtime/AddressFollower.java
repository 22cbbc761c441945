package dev.orrery.agent.internal.runtime;

import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.join.SeedResolver;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.net.BoundPort;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.net.LocalNetwork;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.services.Registration;
import dev.orrery.protocol.transport.Address;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;

/**
 * Moves a running agent to another address when the machine's addresses or routes change.
 *
 * <p>The JDK tells of no such change, so a thread looks for one. Listing the addresses is slow on a machine with many
 * interfaces, so each second it only tests that the present address still exists and that the peers are the same. An agent
 * that is bound to one fixed address has no such thread.
 */
public final class AddressFollower {
    private static final long CHECK_MILLIS = 1_000;
    private static final int CHECKS_PER_LISTING = 10;

    /** DHCP may take an address away a moment before it gives the next, which must not fail a readiness probe. */
    private static final int CHECKS_BEFORE_REPORTING = 3;

    private static final int MAX_ROUTES = 16;

    private final BoundPort bound;
    private final EventLoop loop;
    private final SeedResolver seeds;
    private final AgentLog log;
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private final CountDownLatch stop = new CountDownLatch(1);
    private final CountDownLatch waitIsOver = new CountDownLatch(1);
    private volatile String address;
    private volatile Optional<String> awaited;
    private volatile Optional<String> lost = Optional.empty();

    // This object's monitor guards these.
    private List<InetAddress> peers = List.of();
    private boolean hasHadAddress;
    private int checksSinceListing;
    private int checksWithoutAddress;

    AddressFollower(BoundPort bound, boolean mesh, EventLoop loop, SeedResolver seeds, AgentLog log) {
        this.bound = bound;
        this.loop = loop;
        this.seeds = seeds;
        this.log = log;
        address = HostPort.of(bound.advertised()).toString();
        hasHadAddress = bound.lack().isEmpty();
        awaited = bound.lack()
                .filter(unused -> bound.policy().selects())
                .map(lack -> "the agent waits for an address: " + lack);
        // An agent that advertises loopback for lack of another address must not give that to other machines. In a mesh
        // nobody sends to the advertised address.
        bound.port.confineToLoopback(!hasHadAddress && !mesh);
    }

    /** The address that the agent advertises now. */
    public String address() {
        return address;
    }

    public LocalNetwork network() {
        return bound.policy().network();
    }

    /** Why the agent cannot begin: its interface or network has not had an address yet. */
    public Optional<String> awaited() {
        return awaited;
    }

    /** Why peers cannot reach the agent: its address is gone, and the machine has no other. */
    public Optional<String> lost() {
        return lost;
    }

    /** Runs the listener after each change of the {@link #address}. */
    public Registration onMove(Runnable listener) {
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    /** Looks for a change now. The agent's own thread does so every second. */
    public synchronized void check() {
        List<InetAddress> latest = Stream.concat(seeds.addresses().stream(), loop.read(Node::peerAddresses).stream())
                .map(peer -> peer.toSocketAddress().getAddress())
                .distinct()
                .limit(MAX_ROUTES)
                .toList();
        if (++checksSinceListing < CHECKS_PER_LISTING && latest.equals(peers) && !bound.isInDoubt()) {
            return;
        }
        if (bound.update(latest)) {
            move();
        }
        peers = latest;
        checksSinceListing = 0;
        bound.lack().ifPresentOrElse(this::noteLack, this::noteAddress);
    }

    void start(WorkerPool workers) {
        awaited.ifPresentOrElse(reason -> log.log(WARNING, reason), waitIsOver::countDown);
        if (!bound.policy().isFixed()) {
            workers.start("addresses", this::checkUntilStopped);
        }
    }

    /** Returns once nothing is {@link #awaited}, or the agent stops. */
    void awaitAddress() {
        try {
            waitIsOver.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    void stop() {
        stop.countDown();
        waitIsOver.countDown();
    }

    private void checkUntilStopped() {
        try {
            while (!stop.await(CHECK_MILLIS, MILLISECONDS)) {
                log.guard("the check of this machine's addresses", this::checkOrWarn);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void checkOrWarn() {
        try {
            check();
        } catch (OrreryException e) {
            if (!loop.isStopped()) {
                log.warn("cannot follow this machine's addresses, and will keep trying: " + e.getMessage(), null);
            }
        }
    }

    private void move() {
        String before = address;
        loop.tell(node -> node.changeAddress(Address.of(bound.advertised())));
        address = HostPort.of(bound.advertised()).toString();
        // The port may now reach another version of IP.
        seeds.publishAgain();
        if (!address.equals(before)) {
            log.log(INFO, "now gossips on " + address + (hasHadAddress ? ", in place of " + before : ""));
            listeners.forEach(listener -> log.guard("a listener to the agent's address", listener));
        }
    }

    private void noteAddress() {
        if (lost.isPresent()) {
            log.log(INFO, "has an address again, " + address);
        }
        hasHadAddress = true;
        checksWithoutAddress = 0;
        lost = Optional.empty();
        awaited = Optional.empty();
        bound.port.confineToLoopback(false);
        waitIsOver.countDown();
    }

    private void noteLack(String lack) {
        if (hasHadAddress && ++checksWithoutAddress >= CHECKS_BEFORE_REPORTING) {
            Headcount hosts = loop.read(Node::headcount);
            Optional<String> reason = Optional.of("the agent has lost its address " + address + ": " + lack)
                    .filter(unused -> hosts.alive() + hosts.failed() > 1);
            if (lost.isEmpty()) {
                reason.ifPresent(text -> log.log(WARNING, text));
            }
            lost = reason;
        }
    }
}
