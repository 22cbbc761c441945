package dev.orrery.coordination.topics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Delivery;
import dev.orrery.api.Message;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.protocol.services.Audience;
import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.SimulatedHost;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A stream to a subscriber that is alone behind a narrow link, which need not be the publisher's own. */
class NarrowTopicTest {
    private static final int MESSAGE_BYTES = 1_000;

    @ParameterizedTest
    @CsvSource({
        "ZONES, 2000, 300, 2000",
        "MESH, 2000, 300, 2000",
        "ZONES, 2000, 5000, 10000",
        "MESH, 2000, 50, 10000",
        "ZONES, 256, 1000, 2000",
        "MESH, 256, 1000, 2000"
    })
    void everyMessageArrivesForLittleMoreThanItsBytes(OverlayKind network, int kilobits, int queueMillis, int count) {
        Company company = new Company(network, 6);
        SimulatedHost far = company.host(4);
        Bottleneck outward = new Bottleneck(kilobits * 1_000L, queueMillis);
        Bottleneck inward = new Bottleneck(kilobits * 1_000L, queueMillis);
        company.cluster
                .links()
                .latency((from, to) -> from.equals(far) || to.equals(far) ? 30 : 1)
                .bottlenecks((from, to) -> to.equals(far) ? outward : from.equals(far) ? inward : null);
        company.cluster.runFor(120_000);
        List<Integer> received = new ArrayList<>();
        company.at(far)
                .subscribers()
                .subscribe(
                        "t",
                        new Subscriber() {
                            @Override
                            public void received(Message message) {
                                received.add(ByteBuffer.wrap(message.data()).getInt());
                            }

                            @Override
                            public void lost(String publisher, long messages) {
                                received.add(-1);
                            }
                        },
                        () -> {});
        company.cluster.runFor(5_000);
        long before = outward.offeredBytes();
        long bytes = (long) count * MESSAGE_BYTES;

        CompletableFuture<Delivery> done = company.at(0)
                .publisher()
                .publish(
                        "t",
                        IntStream.range(0, count)
                                .mapToObj(i -> ByteBuffer.allocate(MESSAGE_BYTES)
                                        .putInt(i)
                                        .array())
                                .toList(),
                        Audience.EVERYONE);

        company.until(done::isDone, bytes * 8 / kilobits * 3 / 2);

        assertThat(received).isEqualTo(IntStream.range(0, count).boxed().toList());
        assertThat(done.join().receivers()).containsExactly(far.name());
        assertThat(outward.offeredBytes() - before).isLessThan(bytes * 11 / 10);
    }
}
