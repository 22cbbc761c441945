package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.MeshConfig;
import dev.orrery.api.VoterStatus;
import dev.orrery.base.ByteWriter;
import dev.orrery.coordination.locks.voter.Voter;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.Disk;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Simulated hosts, some of them voters, each with a lock client and a disk that loses what a crash cuts short. */
final class LockFleet {
    private static final int TERM_RECORD = 3;

    final SimulatedCluster cluster;
    final SplittableRandom random;
    final List<Host> hosts = new ArrayList<>();
    final List<Host> voters;

    /** Whether disks report writes that a crash can still undo. */
    boolean disksLie;

    int snapshotEntries = 4_096;

    /** Hears of a change of state before the host has told any other of it. */
    BiConsumer<Host, Change> observer = (host, change) -> {};

    enum Change {
        ELECTED,
        VOTER_REMOVED,
        VOTER_ADDED,
        SNAPSHOT
    }

    /** Hosts are not started. The first few are the voters, and no other is told who those are. */
    LockFleet(long seed, int voterCount, int others) {
        this(new SimulatedCluster(seed), seed, voterCount, others);
    }

    LockFleet(SimulatedCluster cluster, long seed, int voterCount, int others) {
        this.cluster = cluster;
        random = new SplittableRandom(~seed);
        for (int i = 0; i < voterCount + others; i++) {
            hosts.add(new Host(cluster.add(i < voterCount ? "/z" + i + "/v" + i : "/z" + i % 3 + "/h" + i)));
        }
        voters = new ArrayList<>(hosts.subList(0, voterCount));
        voters.forEach(voter -> voter.named = voters.stream().map(Host::name).toList());
    }

    static LockFleet started(long seed, int voterCount, int others) {
        LockFleet fleet = new LockFleet(seed, voterCount, others);
        fleet.hosts.forEach(Host::start);
        fleet.cluster.runFor(3_000);
        return fleet;
    }

    /** Makes the stopped hosts a mesh: a ring, in which they may send only to the next and the one before. */
    LockFleet inRing() {
        cluster.withSettings(node -> node.mesh(MeshConfig.DEFAULT));
        for (int i = 0; i < hosts.size(); i++) {
            hosts.get(i)
                    .machine
                    .joinThrough(
                            List.of(hosts.get((i + 1) % hosts.size()).machine.address()));
        }
        List<SimulatedHost> ring = hosts.stream().map(host -> host.machine).toList();
        cluster.tap((from, to, packet) ->
                assertThat(Math.abs(ring.indexOf(from) - ring.indexOf(to))).isIn(1, ring.size() - 1));
        return this;
    }

    Host last() {
        return hosts.get(hosts.size() - 1);
    }

    Map<String, VoterStatus.Role> roles() {
        return cluster.await(last().client().voters()).stream()
                .collect(Collectors.toMap(VoterStatus::name, VoterStatus::role));
    }

    Host leader() {
        Map<String, VoterStatus.Role> roles = roles();
        return hosts.stream()
                .filter(host -> roles.get(host.name()) == VoterStatus.Role.LEADER)
                .findFirst()
                .orElseThrow();
    }

    List<Host> followers() {
        Host leader = leader();
        return voters.stream().filter(voter -> voter != leader).toList();
    }

    /** Starts a host that is to take a voter's place. */
    Host startSuccessorTo(Host old) {
        Host successor = new Host(cluster.add("/new/v" + hosts.size()));
        successor.machine.joinThrough(List.of(last().machine.address()));
        successor.named = Stream.concat(voters.stream().filter(voter -> voter != old), Stream.of(successor))
                .map(Host::name)
                .toList();
        if (voters.size() == 1) {
            successor.named = List.of(old.name(), successor.name());
        }
        hosts.add(0, successor);
        successor.start();
        cluster.runFor(3_000);
        return successor;
    }

    /** Cuts these hosts off from the rest. */
    void isolate(Collection<Host> side) {
        cluster.links().partition(machine -> side.stream().anyMatch(host -> host.machine == machine));
    }

    /** Runs the action once, at the next such change. */
    void onNext(Change awaited, Consumer<Host> action) {
        observer = (host, change) -> {
            if (change == awaited) {
                observer = (other, later) -> {};
                action.accept(host);
            }
        };
    }

    <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    final class Host {
        final SimulatedHost machine;
        final List<String> log = new ArrayList<>();
        List<String> named = List.of();
        String diskError;
        int life;
        boolean leads;
        long suspendedMillis;
        long syncMillis;
        long wallClockLagMillis;

        /** Whether the file system shows that the log is a copy, as it does until the voter has written to it. */
        boolean knownCopy;

        private final List<byte[]> batches = new ArrayList<>();
        private LockClient client;
        private Runnable unreported = () -> {};

        Host(SimulatedHost machine) {
            this.machine = machine;
        }

        String name() {
            return machine.name();
        }

        /** The client, with its node about to be polled. */
        LockClient client() {
            machine.node();
            return client;
        }

        LockClaim take(String lock, long ttlMillis) {
            return cluster.await(client().take(lock, ttlMillis, 0, false));
        }

        /** Takes a lock, releases it, and returns its fence. */
        long touch(String lock) {
            LockClaim.Key key = take(lock, LockClaim.DEFAULT_TTL_MILLIS).key();
            cluster.await(client().release(key));
            return key.fence();
        }

        void start() {
            crash();
            Node node = machine.start().node();
            if (named.contains(name())) {
                new Voter(
                        node.services(),
                        new Voter.Settings(
                                named,
                                () -> Math.max(1, cluster.now() - wallClockLagMillis),
                                random.nextLong(),
                                knownCopy,
                                snapshotEntries),
                        new Drive(),
                        (level, line) -> logged(line));
            }
            client = new LockClient(node.services(), named, random.nextLong(), () -> suspendedMillis);
        }

        private void logged(String line) {
            log.add(line);
            if (line.equals("leads the voters")) {
                leads = true;
                observer.accept(this, Change.ELECTED);
            } else if (line.startsWith("removes the voter")) {
                observer.accept(this, Change.VOTER_REMOVED);
            } else if (line.startsWith("adds the voter")) {
                observer.accept(this, Change.VOTER_ADDED);
            } else {
                leads = false;
            }
        }

        /** What a backup of its log would hold. */
        List<byte[]> copyLog() {
            return List.copyOf(batches);
        }

        Host restoreLog(List<byte[]> copy) {
            crash();
            batches.clear();
            batches.addAll(copy);
            return this;
        }

        Host crash() {
            life++;
            leads = false;
            machine.crash();
            if (random.nextBoolean()) {
                unreported.run();
            }
            unreported = () -> {};
            if (disksLie && batches.size() > 1) {
                batches.subList(Math.max(1, batches.size() - 30), batches.size())
                        .clear();
            }
            return this;
        }

        /** Leaves on the stopped host's disk what failed elections would: a later term, and no vote in it. */
        void raiseTerm(int term) {
            batches.add(
                    new ByteWriter().u8(TERM_RECORD).varint(term).bool(false).toByteArray());
        }

        Host wipe() {
            crash();
            machine.wipeDisk();
            batches.clear();
            return this;
        }

        /** Runs a step of this life's work after a delay, and after any pause. */
        void later(long millis, Runnable step) {
            int begunIn = life;
            cluster.at(cluster.now() + millis, () -> {
                if (life == begunIn && machine.isPaused()) {
                    later(20, step);
                } else if (life == begunIn) {
                    machine.node();
                    step.run();
                }
            });
        }

        private final class Drive implements Disk {
            private boolean written;

            @Override
            public List<byte[]> recovered() {
                return List.copyOf(batches);
            }

            @Override
            public void write(Batch batch, boolean replace, Consumer<String> done) {
                if (replace && written) {
                    observer.accept(Host.this, Change.SNAPSHOT);
                }
                written = true;
                String error = diskError;
                Runnable store = () -> {
                    if (error == null) {
                        batches.removeIf(earlier -> replace);
                        batches.add(batch.encode());
                        knownCopy = false;
                    }
                };
                unreported = store;
                later(syncMillis + (random.nextInt(50) == 0 ? random.nextInt(60) : random.nextInt(3)), () -> {
                    store.run();
                    unreported = () -> {};
                    done.accept(error);
                });
            }
        }
    }
}
