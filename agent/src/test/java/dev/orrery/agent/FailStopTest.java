package dev.orrery.agent;

import static dev.orrery.agent.Cluster.assertRefused;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.orrery.api.AgentStats;
import dev.orrery.api.Answer;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.Message;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Quorum;
import dev.orrery.api.Staleness;
import dev.orrery.fields.MeshProgram;
import dev.orrery.fields.Sensor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A node that throws in the middle of a change stops for good. Users' code and bad input never make it do so. */
@Timeout(60)
class FailStopTest {
    private static final Runnable BUG = () -> {
        throw new IllegalStateException("a bug");
    };

    private final TestCluster cluster = new TestCluster();

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void aCrashFailsOpenAndLaterRequestsAndSaysWhy() {
        Agent agent = cluster.start("/a");
        CompletableFuture<?> waiting = agent.coordinator().barrier("go", 2).arrive(Barrier.FOREVER);
        assertThat(agent.fault()).isEmpty();

        crash(agent);

        assertThatThrownBy(waiting::join).hasMessageContaining("failed unexpectedly");
        assertThatThrownBy(agent.whenStopped().toCompletableFuture()::join)
                .hasMessageContaining("IllegalStateException");
        assertRefused(() -> agent.query("SELECT count(*) FROM hosts"), UNAVAILABLE, "failed unexpectedly");
        assertRefused(() -> agent.set("v", 1), UNAVAILABLE, "failed unexpectedly");
        assertThat(agent.isJoined()).isFalse();
        assertThat(agent.fault().orElseThrow()).contains("IllegalStateException");
        assertThat(agent.problem()).isEqualTo(agent.fault());
    }

    @Test
    void aRequestThatThrowsWhileItChangesTheNodeIsACrashToo() {
        Agent agent = cluster.start("/a");

        agent.runtime().loop.tell(node -> BUG.run());

        assertThat(agent.fault()).isPresent();
    }

    @Test
    void aCloseIsNoCrash() {
        Agent agent = cluster.start("/a");

        agent.close();

        assertThat(agent.whenStopped().toCompletableFuture()).isCompleted();
        assertThat(agent.fault()).isEmpty();
    }

    @Test
    void listenersLeadersAndHoldersAreTold() {
        Agent agent = cluster.start("/a", settings -> settings.voters("/a"));
        Set<String> heard = ConcurrentHashMap.newKeySet();
        agent.install("n", "SELECT count(*) FROM hosts");
        agent.watch("n", new AnswerListener() {
            @Override
            public void changed(Answer answer) {}

            @Override
            public void ended(OrreryException reason) {
                heard.add("watch");
            }
        });
        agent.coordinator().topic("t").subscribe(new MessageListener() {
            @Override
            public void received(Message message) {}

            @Override
            public void ended(OrreryException reason) {
                heard.add("topic");
            }
        });
        AtomicBoolean leading = new AtomicBoolean();
        AtomicBoolean seesLeader = new AtomicBoolean();
        agent.coordinator().election("e").stand(1, now -> leading.set(now.leading()));
        agent.coordinator()
                .election("e")
                .watch(now -> seesLeader.set(now.leader().isPresent()));
        Lease lease = agent.locks().lock("job", Duration.ofHours(1));
        lease.onLost(reason -> heard.add("lease"));
        await().until(() -> leading.get() && seesLeader.get());

        crash(agent);

        assertThat(lease.isHeld()).isFalse();
        await().until(() -> !leading.get() && !seesLeader.get() && heard.equals(Set.of("watch", "topic", "lease")));
    }

    @Test
    void aCrashedAgentSendsAndStoresNothingMore(@TempDir Path directory) {
        Agent peer = cluster.start("/a");
        Agent agent = cluster.start("/b", settings -> settings.dataDir(directory));
        await().until(() -> peer.stats().hosts() == 2);

        crash(agent);
        AgentStats.Flow sent = agent.runtime().loop.port().sent();
        assertRefused(() -> agent.store(Map.of("v", 1)), UNAVAILABLE, "failed unexpectedly");
        agent.close();

        await().atMost(Duration.ofSeconds(40)).until(() -> peer.stats().failed() == 1);
        assertThat(agent.runtime().loop.port().sent()).isEqualTo(sent);
        assertThat(cluster.start("/b", settings -> settings.dataDir(directory)).attributes())
                .isEmpty();
    }

    @Test
    void aProgramThatThrowsAnErrorHarmsNothing() {
        Agent agent = cluster.start("/a", settings -> settings.mesh(MeshConfig.DEFAULT));
        Sensor<Boolean> broken = new Sensor<>("broken", true);
        RunningProgram<Integer> run = agent.mesh().run(MeshProgram.of("p", 1, round -> {
            if (round.sense(broken)) {
                throw new NoClassDefFoundError("a user's class");
            }
            return 1;
        }));

        assertThatThrownBy(() -> run.set(broken, null)).isInstanceOf(NullPointerException.class);
        run.set(broken, false);

        await().until(() -> run.result().isPresent());
        assertThat(agent.fault()).isEmpty();
    }

    /** Calls each public method with each argument in turn null, and then with each text in turn invalid. */
    @Test
    void noBadArgumentCrashesTheAgent() throws IllegalAccessException {
        Agent agent = cluster.start("/a", settings -> settings.voters("/a"));
        agent.install("x", "SELECT count(*) FROM hosts");
        Coordinator fleet = agent.coordinator();
        for (Object target : List.of(
                agent,
                agent.trust(),
                agent.locks(),
                fleet,
                fleet.election("x"),
                fleet.vote("x"),
                fleet.barrier("x", 1),
                fleet.topic("x"))) {
            callWithBadArguments(agent, target, true);
        }
    }

    private static void callWithBadArguments(Agent agent, Object target, boolean followResults)
            throws IllegalAccessException {
        for (Method method : target.getClass().getDeclaredMethods()) {
            Class<?>[] types = method.getParameterTypes();
            for (int bad = 0; bad < types.length && Modifier.isPublic(method.getModifiers()); bad++) {
                for (Object value : badValues(types[bad])) {
                    Object[] arguments =
                            Arrays.stream(types).map(FailStopTest::goodValue).toArray();
                    arguments[bad] = value;
                    Object result = invoke(method, target, arguments);
                    assertThat(agent.fault()).as("%s, argument %d", method, bad).isEmpty();
                    if (followResults
                            && (result instanceof NamedElection
                                    || result instanceof Vote
                                    || result instanceof Multicast)) {
                        callWithBadArguments(agent, result, false);
                    }
                }
            }
        }
    }

    private static Object invoke(Method method, Object target, Object[] arguments) throws IllegalAccessException {
        try {
            Object result = method.invoke(target, arguments);
            if (result instanceof Lease lease) {
                lease.close();
            }
            return result;
        } catch (InvocationTargetException refused) {
            return refused;
        }
    }

    private static List<Object> badValues(Class<?> type) {
        if (type == String.class) {
            return Arrays.asList(null, "", "//\0*", "x".repeat(1 << 20));
        }
        if (type == long.class) {
            return List.of(Long.MIN_VALUE, Long.MAX_VALUE);
        }
        if (type == Duration.class) {
            return Arrays.asList(null, Duration.ofSeconds(Long.MIN_VALUE));
        }
        return type.isPrimitive() ? List.of() : Collections.singletonList(null);
    }

    private static Object goodValue(Class<?> type) {
        Map<Class<?>, Object> values = Map.of(
                String.class,
                "x",
                long.class,
                1L,
                boolean.class,
                false,
                byte[].class,
                new byte[1],
                Object[].class,
                new Object[0],
                Duration.class,
                Duration.ofMillis(1),
                Map.class,
                Map.of("x", 1),
                Staleness.class,
                Staleness.NONE,
                Quorum.class,
                Quorum.of(1),
                Consumer.class,
                (Consumer<Object>) ignored -> {});
        return values.get(type);
    }

    private static void crash(Agent agent) {
        agent.runtime().loop.tell(node -> node.services().scheduler().soon(BUG));
    }
}
