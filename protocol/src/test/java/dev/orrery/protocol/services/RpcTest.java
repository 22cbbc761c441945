package dev.orrery.protocol.services;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.MeshConfig;
import dev.orrery.base.Time;
import dev.orrery.protocol.transport.Priority;
import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RpcTest {
    private static final Rpc.Method READ = new Rpc.Method("read", Rpc.Mode.IDEMPOTENT);
    private static final Rpc.Method POLL = new Rpc.Method("poll", Rpc.Mode.DATAGRAM);
    private static final Rpc.Method WRITE = new Rpc.Method("write", Rpc.Mode.AT_MOST_ONCE);

    /** Four seconds of the narrow link. */
    private static final int LONG_BYTES = 128_000;

    private final SimulatedCluster cluster = new SimulatedCluster(1);
    private final SimulatedHost client = cluster.add("/a");
    private final SimulatedHost server = cluster.add("/b");
    private final List<Rpc.Caller> served = new ArrayList<>();
    private final List<String> heard = new ArrayList<>();

    private void start(boolean mesh) {
        SimulatedHost relay = cluster.add("/c");
        if (mesh) {
            cluster.withSettings(settings -> settings.mesh(MeshConfig.DEFAULT));
            client.joinThrough(List.of(relay.address()));
            server.joinThrough(List.of(relay.address()));
            relay.joinThrough(List.of(client.address()));
        }
        cluster.hosts().forEach(SimulatedHost::start);
        serve();
        cluster.runFor(8_000);
    }

    /** Returns the direction from that host to the others. */
    private Bottleneck narrowFrom(SimulatedHost host) {
        Bottleneck link = new Bottleneck(256_000, 500);
        cluster.links().bottlenecks((from, to) -> from.equals(host) ? link : null);
        return link;
    }

    private void serve() {
        rpc(server).serve(READ, (caller, in) -> served.add(caller));
        rpc(server).serve(POLL, (caller, in) -> served.add(caller));
        rpc(server).serveOnce(WRITE, (caller, in) -> verdict -> {
            if (verdict == Rpc.Verdict.ADMITTED) {
                served.add(caller);
            }
        });
    }

    private static Rpc rpc(SimulatedHost host) {
        return host.node().services().rpc();
    }

    /** Returns a little later, once the call has been made. */
    private RpcCall send(Rpc.Method method, long timeoutMillis) {
        return send(method, timeoutMillis, 0);
    }

    private RpcCall send(Rpc.Method method, long timeoutMillis, int bytes) {
        CompletableFuture<RpcCall> call = new CompletableFuture<>();
        client.node()
                .services()
                .scheduler()
                .soon(() -> call.complete(rpc(client)
                        .call(method, () -> new byte[bytes])
                        .onReply((host, in) -> heard.add(in.text()))
                        .deadline(timeoutMillis, () -> heard.add("timeout"))
                        .sendUntilEnded(server::name)));
        return cluster.await(call);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRequestIsRepeatedUntilItsFirstReply(boolean mesh) {
        start(mesh);
        send(READ, 10_000);
        cluster.runFor(2_500);
        rpc(server).reply(served.get(0), out -> out.text("done"));
        rpc(server).reply(served.get(0), out -> out.text("done"));
        cluster.runFor(20_000);
        assertThat(served).hasSize(3);
        assertThat(heard).containsExactly("done");
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void aLongRequestIsNotRepeatedWhileItIsOnItsWay(boolean mesh, boolean datagram) {
        start(mesh);
        Bottleneck link = narrowFrom(client);
        rpc(server).serve(datagram ? POLL : READ, (caller, in) -> rpc(server).reply(caller, out -> out.text("done")));

        send(datagram ? POLL : READ, 20_000, LONG_BYTES);
        cluster.runFor(10_000);

        assertThat(heard).containsExactly("done");
        assertThat(link.offeredBytes()).isLessThan(LONG_BYTES * 5 / 4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLongReplyIsSentOnceThoughItsRequestIsRepeated(boolean mesh) {
        start(mesh);
        Bottleneck link = narrowFrom(server);
        rpc(server)
                .serve(
                        READ,
                        (caller, in) -> rpc(server)
                                .reply(caller, out -> out.text("done").raw(new byte[LONG_BYTES])));

        send(READ, 20_000);
        cluster.runFor(20_000);

        assertThat(heard).containsExactly("done");
        assertThat(link.offeredBytes()).isLessThan(LONG_BYTES * 5 / 4);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false"})
    void aRequestStopsWhenItsCallEnds(boolean mesh, boolean cancelled) {
        start(mesh);
        send(READ, 1_000);
        cluster.runFor(100);
        rpc(server).reply(served.remove(0), out -> out.text("met"));
        cluster.runFor(100);
        Bottleneck link = narrowFrom(client);

        RpcCall call = send(READ, cancelled ? 60_000 : 1_000, LONG_BYTES);
        cluster.runFor(1_000);
        if (cancelled) {
            client.node();
            call.cancel();
        }
        cluster.runFor(10_000);

        assertThat(served).isEmpty();
        assertThat(link.offeredBytes()).isLessThan(LONG_BYTES / 2);
    }

    @ParameterizedTest
    @CsvSource({"false, 0", "false, 5000", "true, 0", "true, 5000"})
    void consensusOvertakesOtherMessagesOnEveryHop(boolean mesh, int bytes) {
        start(mesh);
        narrowFrom(mesh ? cluster.hosts().get(2) : client);
        send(READ, 1_000);
        cluster.runFor(100);
        rpc(server).reply(served.remove(0), out -> out.text("met"));
        cluster.runFor(100);
        for (int i = 0; i < 200; i++) {
            client.node()
                    .services()
                    .messenger()
                    .deliver(server.name(), "other", new byte[800], Priority.BULK, Time.NEVER);
        }
        cluster.runFor(500);

        send(POLL, 10_000, bytes);

        assertThat(cluster.runUntil(() -> !served.isEmpty(), 1_000)).isTrue();
    }

    @Test
    void aDeadlineOrACancellationEndsACall() {
        start(false);
        send(READ, 1_500);
        send(READ, 1_500).cancel();
        cluster.runFor(5_000);
        served.forEach(caller -> rpc(server).reply(caller, out -> out.text("late")));
        cluster.runFor(5_000);
        assertThat(served).hasSize(3);
        assertThat(heard).containsExactly("timeout");
    }

    @Test
    void aReplyFromAHostThatWasNotAskedIsIgnored() {
        start(false);
        send(READ, 1_500);
        cluster.runFor(500);
        rpc(cluster.hosts().get(2)).reply(served.get(0), out -> out.text("other"));
        cluster.runFor(5_000);
        assertThat(heard).containsExactly("timeout");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAtMostOnceRequestRunsOnceThroughRetriesAndARestart(boolean mesh) {
        start(mesh);
        send(WRITE, 120_000);
        cluster.runFor(2_000);
        server.crash().start();
        serve();
        cluster.runFor(100_000);
        assertThat(served).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSenderBacksOffFromALiveHostThatNeverAnswersAndResumesWhenItDoes(boolean mesh) {
        start(mesh);
        send(POLL, 600_000).onEachReply((host, in) -> heard.add(in.text()));
        cluster.runFor(30_000);
        served.clear();
        cluster.runFor(60_000);
        // One every two seconds, sent both directly and routed.
        assertThat(served).hasSizeBetween(28, 62);

        rpc(server).reply(served.get(0), out -> out.text("busy"));
        cluster.runFor(2_000);
        served.clear();
        cluster.runFor(1_000);
        assertThat(served).hasSizeGreaterThanOrEqualTo(2);
    }
}
