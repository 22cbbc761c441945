package dev.orrery.agent;

import static dev.orrery.agent.Cluster.assertRefused;
import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.internal.runtime.AgentRuntime;
import dev.orrery.agent.internal.services.LockService;
import dev.orrery.api.HeldLock;
import dev.orrery.api.VoterStatus;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class LocksTest {
    private static final Duration TTL = Duration.ofMinutes(1);

    @TempDir
    Path directory;

    private final Cluster cluster = new Cluster();

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void threadsOnFourAgentsNeverOverlapAndTheirFencesRise() throws Exception {
        Agent first = cluster.start(voter("/a", "/a", "/b", "/c"));
        List<Agent> agents = List.of(
                first,
                cluster.start(voter("/b", "/a", "/b", "/c").join(first.address())),
                cluster.start(voter("/c", "/a", "/b", "/c").join(first.address())),
                cluster.start(Agent.builder().key(cluster.key).join(first.address())));
        cluster.awaitHosts(4);
        await().until(() -> first.locks().voters().stream().anyMatch(v -> v.role() == VoterStatus.Role.LEADER));
        AtomicInteger inside = new AtomicInteger();
        List<Long> fences = Collections.synchronizedList(new ArrayList<>());
        List<FutureTask<Void>> workers = agents.stream()
                .map(agent -> background(() -> {
                    for (int i = 0; i < 10; i++) {
                        try (Lease lease = agent.locks().lock("job", TTL)) {
                            assertThat(inside.incrementAndGet()).isOne();
                            fences.add(lease.fence());
                            assertThat(agent.locks().tryLock("job", TTL, Duration.ZERO))
                                    .isEmpty();
                            inside.decrementAndGet();
                        }
                    }
                }))
                .toList();
        for (FutureTask<Void> worker : workers) {
            worker.get();
        }
        assertThat(fences).hasSize(40).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void aClosedAgentLosesItsLeaseWhichStaysTakenAcrossTheVotersRestart() {
        Agent agent = cluster.start(voter("/a", "/a"));
        Lease lease = agent.locks().lock("schema", TTL);
        CompletableFuture<String> lost = new CompletableFuture<>();
        lease.onLost(lost::complete);
        assertThat(lease.isHeld()).isTrue();
        agent.close();
        assertThat(lease.isHeld()).isFalse();
        assertThat(lost.join()).contains("the agent has stopped");
        CompletableFuture<String> askedLate = new CompletableFuture<>();
        lease.onLost(askedLate::complete);
        await().until(askedLate::isDone);
        assertRefused(() -> agent.locks().lock("other"), UNAVAILABLE, "stopped");

        assertRefused(
                () -> voter("/b", "/b").dataDir(directory.resolve("a")).start(), CONFLICT, "belongs to the host /a");
        Locks locks = cluster.start(voter("/a", "/a")).locks();
        assertThat(locks.list()).containsExactly(new HeldLock("schema", "/a", lease.fence(), 0));
        assertThat(locks.lock("other").fence()).isGreaterThan(lease.fence());
    }

    @Test
    void aLeaseIsNotHeldOnceTheMachineHasSleptForItsTimeToLive() {
        Duration ttl = Duration.ofHours(1);
        AtomicLong asleep = new AtomicLong();
        try (Agent agent =
                Agent.builder().name("/a").voters("/a").dataDir(directory).start()) {
            AgentRuntime runtime = agent.runtime();
            LockService service = new LockService(runtime.loop, List.of("/a"), asleep::get);
            Locks locks = new Locks(runtime.loop, service, runtime.workers, runtime.log);
            Lease lease = locks.lock("job", ttl);
            assertThat(lease.isHeld()).isTrue();

            asleep.set(ttl.toMillis());

            assertThat(lease.isHeld()).isFalse();
        }
    }

    @Test
    void anInterruptedWaiterLeavesTheQueue() {
        Locks locks = cluster.start(voter("/a", "/a")).locks();
        locks.lock("job", TTL);
        FutureTask<Void> waiter = background(() -> locks.lock("job", TTL));
        await().until(() -> locks.list().get(0).waiting() == 1);
        waiter.cancel(true);
        await().until(() -> locks.list().get(0).waiting() == 0);
    }

    @Test
    void aCancelledTakeLeavesTheQueueOrReleasesWhatItWasJustGranted() {
        Agent agent = cluster.start(voter("/a", "/a"));
        Locks locks = agent.locks();
        Duration hour = Duration.ofHours(1);
        for (int round = 0; round < 20; round++) {
            Lease lease = locks.lock("job", hour);
            CompletableFuture<Locks.Ticket> waiter =
                    locks.take("job", hour, hour, false).toCompletableFuture();
            await().pollInterval(Duration.ofMillis(5))
                    .until(() -> locks.list().get(0).waiting() == 1);
            if (round > 0) {
                lease.close();
            }
            if (!waiter.cancel(false)) {
                locks.release("job", waiter.join().lease());
            }
            lease.close();
        }
        await().until(() -> locks.list().isEmpty());
    }

    @Test
    void badSettingsAndNamesAreRefused() {
        assertRefused(() -> Agent.builder().name("/a").voters("/a").start(), BAD_INPUT, "needs a data directory");
        assertRefused(() -> Agent.builder().name("/a").voters("/a").check(), BAD_INPUT, "needs a data directory");
        assertRefused(() -> Agent.builder().voters("a b c d e f g h".split(" ")), BAD_INPUT, "at most 7");
        Locks locks = cluster.start(Agent.builder()).locks();
        assertRefused(() -> locks.lock("a b"), BAD_INPUT, "a lock's name");
        assertRefused(() -> locks.lock("a", Duration.ofMillis(999)), BAD_INPUT, "from a second to an hour");
        assertRefused(() -> locks.lock("a"), UNAVAILABLE, "no voters", "--voters");
    }

    @Test
    void anAgentThatIsNoVoterTakesALockWithNoRaftOnItsClassPath() throws Exception {
        Agent voter = cluster.start(voter("/a", "/a"));
        List<URL> path = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (!entry.contains("microraft")) {
                path.add(Path.of(entry).toUri().toURL());
            }
        }
        try (URLClassLoader loader =
                new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            assertThatThrownBy(() -> loader.loadClass("io.microraft.RaftNode"))
                    .isInstanceOf(ClassNotFoundException.class);
            Object fence = loader.loadClass(Visitor.class.getName())
                    .getMethod("lockOnce", String.class, String.class)
                    .invoke(null, cluster.key, voter.address());
            assertThat((Long) fence).isLessThan(voter.locks().lock("job").fence());
        }
    }

    public static final class Visitor {
        public static long lockOnce(String key, String seed) {
            try (Agent agent = Agent.builder().key(key).join(seed).voters("/a").start()) {
                agent.awaitJoined(Duration.ofSeconds(30));
                try (Lease lease = agent.locks().lock("job")) {
                    return lease.fence();
                }
            }
        }
    }

    private AgentBuilder voter(String name, String... voters) {
        return Agent.builder().name(name).key(cluster.key).voters(voters).dataDir(directory.resolve(name.substring(1)));
    }

    private static FutureTask<Void> background(Runnable work) {
        FutureTask<Void> task = new FutureTask<>(work, null);
        new Thread(task).start();
        return task;
    }
}
