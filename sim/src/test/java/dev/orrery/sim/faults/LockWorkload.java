package dev.orrery.sim.faults;

import dev.orrery.coordination.locks.LeaseRenewer;
import dev.orrery.coordination.locks.LockClaim;
import dev.orrery.coordination.locks.LockClient;
import dev.orrery.coordination.locks.voter.Voter;
import dev.orrery.protocol.testing.Harm;
import dev.orrery.protocol.testing.Moment;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/**
 * Hosts contend for two locks, and admins replace the voters that have lost their logs. No two holds may overlap, and
 * fences must rise, unless a voter's clock jumped during them or every voter lost its log.
 */
final class LockWorkload implements Workload {
    private static final List<String> LOCKS = List.of("a", "b");

    /** What one follower's heartbeats and their replies cost on one link. */
    private static final int HEARTBEAT_BYTES_PER_SECOND = 3_500;

    /** A holder is taken at its word until it releases or its lease is up, even if its agent has crashed. */
    private static final class Hold {
        final SimulatedHost host;
        final LeaseRenewer renewer;
        final LongSupplier clock;
        final long askedAt;
        boolean released;

        Hold(SimulatedHost host, LeaseRenewer renewer, long askedAt) {
            this.host = host;
            this.renewer = renewer;
            this.clock = host.nodeClock();
            this.askedAt = askedAt;
        }

        @Override
        public String toString() {
            return host + " with fence " + renewer.key().fence() + ", asked for at " + askedAt;
        }
    }

    private final RunContext context;
    private final Map<SimulatedHost, LockClient> clients = new HashMap<>();
    private final Map<SimulatedHost, SimulatedDisk> logs = new HashMap<>();
    private final Map<String, Hold> latest = new HashMap<>();

    /** The voters that may have no log, and when each last lost it. */
    private final Map<SimulatedHost, Long> logless = new LinkedHashMap<>();

    private List<SimulatedHost> voters = List.of();
    private boolean majorityLost;
    private long excusedAt = -1;
    private long replacingUntil;
    private int asked;
    private int compared;

    LockWorkload(RunContext context) {
        this.context = context;
    }

    /** The voters are chosen among the first hosts, which have started by now, and they meet before any fault. */
    @Override
    public void begin() {
        List<SimulatedHost> hosts = new ArrayList<>(context.cluster.hosts());
        Collections.shuffle(hosts, new Random(context.random.nextLong()));
        int wanted = Math.min(hosts.size(), context.any(List.of(1, 3, 3, 3, 5)));
        voters = List.copyOf(hosts.subList(0, wanted - 1 + wanted % 2));
        context.note("the voters are " + voters);
        context.cluster.hosts().forEach(this::started);
        takeAndRelease(voters.get(0));
    }

    @Override
    public void started(SimulatedHost host) {
        if (voters.isEmpty()) {
            return;
        }
        List<String> names = voters.stream().map(SimulatedHost::name).toList();
        if (voters.contains(host)) {
            Voter.Settings settings = new Voter.Settings(names, context.cluster::now, context.random.nextLong());
            new Voter(host.node().services(), settings, logs.computeIfAbsent(host, this::newLog), (level, line) -> {
                context.note(host + " says: " + line);
                if (line.equals("leads the voters")) {
                    context.notice(Moment.LEADS_VOTERS, host);
                }
            });
        }
        boolean told = voters.contains(host) || context.plan.certified() || context.random.nextBoolean();
        clients.put(host, new LockClient(host.node().services(), told ? names : List.of(), context.random.nextLong()));
    }

    @Override
    public void wiped(SimulatedHost host) {
        if (voters.contains(host)) {
            logless.put(host, context.cluster.now());
            majorityLost |= 2 * logless.size() > voters.size();
            excusedAt = logless.size() == voters.size() ? context.cluster.now() : excusedAt;
        }
    }

    @Override
    public void clockJumped(SimulatedHost host) {
        excusedAt = voters.contains(host) ? context.cluster.now() : excusedAt;
    }

    @Override
    public void act(SimulatedHost host) {
        if (!logless.isEmpty() && context.isAdmin(host) && context.random.nextInt(3) == 0) {
            SimulatedHost voter = context.any(List.copyOf(logless.keySet()));
            context.submit(host, "replace the voter " + voter, replace(host, voter), done -> {});
            return;
        }
        String lock = context.any(LOCKS);
        contend(host, lock);
        contend(context.any(context.cluster.running()), lock);
    }

    /** A voter that could not write its log needs a restart. */
    @Override
    public void repair() {
        if (context.plan.harms().contains(Harm.FULL_DISK)) {
            voters.stream().filter(SimulatedHost::isRunning).forEach(SimulatedHost::start);
        }
    }

    @Override
    public int idleBytesPerSecond() {
        List<SimulatedHost> running = context.cluster.running();
        boolean relayed = !running.get(0).peek().services().membership().reachesAllDirectly();
        int signed = relayed && context.plan.certified() ? 2 : 1;
        return (voters.size() - 1) * HEARTBEAT_BYTES_PER_SECOND * signed * (relayed ? running.size() - 1 : 1);
    }

    @Override
    public void verify(List<SimulatedHost> group) {
        for (int i = 0; i < asked; i++) {
            context.counts.count(Check.ONE_HOLDER, i < compared);
        }
        Optional<SimulatedHost> admin = group.stream().filter(context::isAdmin).findFirst();
        if (context.counts.count(Check.LOCK_AVAILABLE, isAvailable(group))) {
            for (SimulatedHost voter : List.copyOf(logless.keySet())) {
                // An earlier replacement may have been completed without a word.
                context.cluster.await(replace(admin.orElseThrow(), voter).exceptionally(error -> null));
            }
            takeAndRelease(context.any(group));
        }
    }

    @Override
    public Runnable holdUnderLoad(List<SimulatedHost> group) {
        if (!context.counts.count(Check.LEASE_OUTLASTS_LOAD, isAvailable(group))) {
            return () -> {};
        }
        SimulatedHost host = context.any(group);
        LockClaim claim = context.cluster.await(client(host).take("held", LockClaim.DEFAULT_TTL_MILLIS, 40_000, false));
        LeaseRenewer renewer = client(host).keep(claim, reason -> context.note(host + " loses its lease: " + reason));
        return () -> {
            context.require(renewer.isHeld(host.nodeClock().getAsLong()), () -> "a load costs " + host + " its lease");
            context.cluster.await(client(host).release(claim.key()));
        };
    }

    private boolean isAvailable(List<SimulatedHost> group) {
        long present = voters.stream().filter(group::contains).count();
        return !majorityLost
                && (logless.isEmpty()
                        ? 2 * present > voters.size()
                        : present == voters.size() && group.stream().anyMatch(context::isAdmin));
    }

    private SimulatedDisk newLog(SimulatedHost host) {
        return context.newDisk(host).tap(replace -> {
            if (replace || context.cluster.now() < replacingUntil) {
                context.notice(replace ? Moment.COMPACTING : Moment.APPENDED_VOTER, host);
            }
        });
    }

    private LockClient client(SimulatedHost host) {
        host.node();
        return clients.get(host);
    }

    private CompletableFuture<Void> replace(SimulatedHost host, SimulatedHost voter) {
        Long lostAt = logless.get(voter);
        replacingUntil = context.cluster.now() + 1_000;
        return client(host).replace(voter.name(), voter.name()).thenRun(() -> logless.remove(voter, lostAt));
    }

    private void takeAndRelease(SimulatedHost host) {
        long askedAt = context.cluster.now();
        LockClaim claim =
                context.cluster.await(client(host).take(LOCKS.get(0), LockClaim.DEFAULT_TTL_MILLIS, 40_000, false));
        granted(host, claim, askedAt).released = true;
        context.cluster.await(client(host).release(claim.key()));
    }

    private void contend(SimulatedHost host, String lock) {
        long askedAt = context.cluster.now();
        long ttlMillis = context.random.nextInt(1_000, 4_000);
        asked++;
        context.submit(
                host,
                "take " + lock,
                client(host).take(lock, ttlMillis, context.random.nextInt(5_000), false),
                claim -> {
                    if (host.isRunning() && claim.validMillis(host.nodeClock().getAsLong()) > 0) {
                        Hold hold = granted(host, claim, askedAt);
                        host.later(context.random.nextInt(context.random.nextInt(4) == 0 ? 6_000 : 200), () -> {
                            hold.released = true;
                            context.submit(host, "release " + lock, client(host).release(claim.key()), done -> {});
                        });
                    }
                });
    }

    private Hold granted(SimulatedHost host, LockClaim claim, long askedAt) {
        Hold hold = new Hold(host, client(host).keep(claim, reason -> {}), askedAt);
        Hold earlier = latest.put(claim.key().lock(), hold);
        if (earlier != null && logless.size() < voters.size() && Math.min(askedAt, earlier.askedAt) > excusedAt) {
            compared++;
            context.require(
                    earlier.released || earlier.renewer.remainingMillis(earlier.clock.getAsLong()) == 0,
                    () -> "a lock has two holders: " + earlier + ", and " + hold);
            context.require(
                    claim.key().fence() > earlier.renewer.key().fence(),
                    () -> "a fence did not rise: " + earlier + ", then " + hold);
        }
        context.notice(Moment.GRANTED_LOCK, host);
        return hold;
    }
}
