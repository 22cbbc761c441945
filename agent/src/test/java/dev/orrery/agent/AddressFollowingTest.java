package dev.orrery.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.net.FakeNetwork;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.Member;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An agent on a machine whose addresses change. Its packets stay in memory, unless a test says otherwise. */
@Timeout(60)
class AddressFollowingTest {
    @TempDir
    Path directory;

    private final Cluster cluster = new Cluster();
    private final Network network = Network.inMemory();
    private final FakeNetwork machine = new FakeNetwork();

    @AfterEach
    void stop() {
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itKeepsItsAttributesWatchesAndLeasesAtItsNewAddress(boolean mesh) {
        AgentBuilder first = builder("/a").bind("10.0.0.1").voters("/a").dataDir(directory);
        AgentBuilder second = onMachine("eth0").voters("/a").set("v", 1);
        machine.set("eth0 10.0.0.20");
        Agent voter = cluster.start(mesh ? first.mesh(MeshConfig.DEFAULT) : first);
        Agent web = cluster.start(
                mesh ? second.mesh(MeshConfig.DEFAULT).neighbor(voter.address()) : second.join(voter.address()));
        cluster.awaitHosts(2);
        voter.install("total", "SELECT sum(v) FROM hosts");
        List<Object> totals = new CopyOnWriteArrayList<>();
        web.watch("total", answer -> totals.add(Cluster.cell(answer)));
        Lease lease = web.locks().lock("job", Duration.ofMinutes(1));

        machine.set("eth0 10.0.0.21");
        check(web);

        assertThat(web.address()).isEqualTo("10.0.0.21:7460");
        awaitListed(voter, "10.0.0.21:7460");
        voter.set("v", 10);
        await().until(() -> totals.contains(11L));
        assertThat(lease.isHeld()).isTrue();
        lease.close();
        await().until(() -> voter.locks().list().isEmpty());
    }

    @Test
    void itWaitsForItsInterfaceToGetAnAddress() {
        Agent seed = cluster.start(builder("/a").bind("10.0.0.1"));
        Agent web = cluster.start(onMachine("eth0").join(seed.address()));
        Cluster.assertRefused(
                () -> web.query("SELECT 1 FROM hosts"),
                OrreryException.Kind.UNAVAILABLE,
                "waits for an address",
                "--bind eth0");

        machine.set("eth0 10.0.0.20");
        awaitListed(seed, "10.0.0.20:7460");
    }

    @Test
    void itSaysThatItHasLostItsAddressOnlyIfThatLasts() {
        machine.set("eth0 10.0.0.20");
        Agent seed = cluster.start(builder("/a").bind("10.0.0.1"));
        Agent web = cluster.start(onMachine("eth0").join(seed.address()));
        cluster.awaitHosts(2);

        machine.set();
        check(web);
        assertThat(web.runtime().unreachableReason()).isEmpty();
        check(web);
        check(web);
        assertThat(web.runtime().unreachableReason().orElseThrow()).contains("has lost its address 10.0.0.20");

        machine.set("eth0 10.0.0.20");
        check(web);
        assertThat(web.runtime().unreachableReason()).isEmpty();
    }

    /** It has a real socket, since only that can be bound to every address. It has no peer, so it sends nothing. */
    @Test
    void boundToEveryAddressItLeavesLoopbackWhenTheNetworkComesUp() {
        AgentBuilder builder = Agent.builder();
        AgentInternals.of(builder).network = machine.set("lo 127.0.0.1");
        Agent agent = cluster.start(builder.bind("0.0.0.0:0"));
        assertThat(Cluster.cell(agent.query("SELECT count(*) FROM hosts"))).isEqualTo(1L);
        HostPort before = HostPort.parse(agent.address(), 0);
        assertThat(before.host()).isEqualTo("127.0.0.1");

        machine.set("lo 127.0.0.1", "eth0 192.0.2.20");
        check(agent);
        assertThat(agent.address()).isEqualTo("192.0.2.20:" + before.port());
        await().until(() -> agent.members("/").members().get(0).address().equals(agent.address()));
    }

    private AgentBuilder builder(String name) {
        return Agent.builder().name(name).key(cluster.key).network(network);
    }

    private AgentBuilder onMachine(String bind) {
        AgentBuilder builder = builder("/web");
        AgentInternals.of(builder).network = machine;
        return builder.bind(bind);
    }

    private static void check(Agent agent) {
        agent.runtime().addresses.check();
    }

    private static void awaitListed(Agent asker, String address) {
        await().ignoreExceptions()
                .until(() -> asker.members("/").members().stream()
                        .anyMatch(member -> member.name().equals("/web")
                                && member.status() == Member.Status.ALIVE
                                && member.address().equals(address)));
    }
}
