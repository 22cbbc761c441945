package dev.orrery.protocol.overlay;

import static dev.orrery.protocol.overlay.zones.TableCorruptor.field;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.MeshConfig;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** A host that is asked something that only a later version knows. */
class OlderHostsTest {
    private static final String SQL = "SELECT count(lower(name)) FROM hosts";

    /** Runs one request, and passes on another. */
    private record PassingOn(RequestHandler handler, byte[] request) implements RequestHandler {
        @Override
        public Kind kind() {
            return handler.kind();
        }

        @Override
        public void write(ByteWriter out) {
            out.raw(request);
        }

        @Override
        public byte[] reply() {
            return handler.reply();
        }

        @Override
        public byte[] merge(List<byte[]> replies) {
            return handler.merge(replies);
        }
    }

    @SuppressWarnings("unchecked")
    private static Map<RequestHandler.Kind, Function<ByteReader, RequestHandler>> readers(SimulatedHost host) {
        Object scatterGather = field(field(field(host.peek(), "overlay"), "router"), "scatterGather");
        return (Map<RequestHandler.Kind, Function<ByteReader, RequestHandler>>)
                field(field(scatterGather, "handlers"), "readers");
    }

    private static void forgetQueries(SimulatedHost host) {
        readers(host).remove(RequestHandler.Kind.QUERY);
    }

    private static void forgetFunction(SimulatedHost host) {
        readers(host).compute(RequestHandler.Kind.QUERY, (kind, reader) -> in -> {
            String request = new String(in.rest(), ISO_8859_1);
            RequestHandler older = reader.apply(
                    new ByteReader(request.replace("lower", "later").getBytes(ISO_8859_1)));
            return new PassingOn(older, request.getBytes(ISO_8859_1));
        });
    }

    private static void assertLacksOnly(Fleet fleet, String missing, long hosts, String reason) {
        long start = fleet.cluster.now();
        Answer answer = fleet.query(fleet.host(0), SQL, "/");
        assertThat(Fleet.row(answer)).containsExactly(hosts);
        assertThat(answer.missing()).containsExactly(missing);
        assertThat(answer.warnings()).isNotEmpty().allMatch(it -> it.startsWith(missing) && it.contains(reason));
        assertThat(fleet.cluster.now() - start).isLessThan(500);
    }

    @Test
    void aRepresentativeThatLacksAFunctionIsMissingAlone() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        for (SimulatedHost host : fleet.in("/z1")) {
            forgetFunction(host);
            assertLacksOnly(fleet, host.name(), 5, "later");
            host.crash().start();
            fleet.cluster.runFor(10_000);
        }
    }

    @Test
    void aRepresentativeThatLacksAKindOfRequestIsMissingAlone() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        for (SimulatedHost host : fleet.in("/z1")) {
            forgetQueries(host);
            assertLacksOnly(fleet, host.name(), 5, "kind of request");
            host.crash().start();
            fleet.cluster.runFor(10_000);
        }
    }

    @Test
    void aZoneThatLacksAKindOfRequestIsMissingAtOnce() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        fleet.in("/z1").forEach(OlderHostsTest::forgetQueries);
        assertLacksOnly(fleet, "/z1", 3, "kind of request");
    }

    @Test
    void aNeighborThatLacksAKindOfRequestIsMissing() {
        MeshFleet mesh = new MeshFleet(MeshConfig.DEFAULT);
        mesh.link(mesh.add("/a"), mesh.add("/b"));
        mesh.start().cluster.runFor(5_000);
        forgetQueries(mesh.host(1));
        assertLacksOnly(mesh.fleet, "/b", 1, "kind of request");
    }
}
