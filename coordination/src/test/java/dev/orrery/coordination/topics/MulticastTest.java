package dev.orrery.coordination.topics;

import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Delivery;
import dev.orrery.api.Message;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Registration;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

public class MulticastTest {
    public static final class Reader implements Subscriber {
        final List<String> got = new ArrayList<>();
        Registration watch;

        @Override
        public void received(Message message) {
            got.add(message.text());
        }

        @Override
        public void lost(String publisher, long messages) {
            got.add("lost " + messages + " from " + publisher);
        }
    }

    private static Reader subscribe(Company company, SimulatedHost host) {
        Reader reader = new Reader();
        CompletableFuture<Void> ready = new CompletableFuture<>();
        reader.watch = company.at(host).subscribers().subscribe("news", reader, () -> ready.complete(null));
        company.await(ready);
        return reader;
    }

    private static CompletableFuture<Delivery> publish(Company company, int host, String text, Audience audience) {
        return company.at(host).publisher().publish("news", List.of(text.getBytes(UTF_8)), audience);
    }

    private static Delivery publish(Company company, int host, String text) {
        return company.await(publish(company, host, text, Audience.EVERYONE));
    }

    @ParameterizedTest
    @EnumSource
    void aMessageOf64KibEntersOnlyBranchesWithSubscribers(OverlayKind network) {
        Company company = new Company(network, 12);
        Reader reader = subscribe(company, company.host(1));
        Reader gone = subscribe(company, company.host(8));
        company.at(8);
        gone.watch.cancel();
        company.cluster.runFor(11_000);
        Map<SimulatedHost, Integer> bytes = new HashMap<>();
        company.cluster.tap((from, to, packet) -> bytes.merge(to, packet.length, Integer::sum));

        String large = "x".repeat(64 << 10);
        Delivery delivery = publish(company, 0, large);
        assertThat(delivery.receivers()).containsExactly("/z1/h1");
        assertThat(delivery.coverage().isComplete()).isTrue();
        assertThat(reader.got).containsExactly(large);
        bytes.values().removeIf(sum -> sum < large.length());
        assertThat(bytes.keySet()).hasSizeLessThanOrEqualTo(2).doesNotContain(company.host(8));
        if (network == OverlayKind.ZONES) {
            assertThat(bytes.keySet()).allMatch(host -> host.name().startsWith("/z1/"));
        }
        assertThatThrownBy(() -> publish(company, 0, large + "x")).hasMessageContaining("limit of 64 KiB");
    }

    @ParameterizedTest
    @EnumSource
    void aSubscriptionCountsFromItsFirstMomentThoughPushIsLost(OverlayKind network) {
        Company company = new Company(network, 12);
        company.cluster.links().loss(0.1);
        for (int i = 1; i < 12; i++) {
            subscribe(company, company.host(i));
            assertThat(publish(company, (i + 5) % 12, "hello").receivers()).hasSize(i);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aZoneAndAConditionNarrowTheAudience(OverlayKind network) {
        Company company = new Company(network, 9);
        company.cluster.hosts().forEach(host -> subscribe(company, host));
        assertThat(company.await(publish(company, 0, "a", Audience.zone("/z1", "i > 1")))
                        .receivers())
                .containsExactly("/z1/h4", "/z1/h7");
        company.assertRefused(publish(company, 0, "a", Audience.zone("/z9", "")), NOT_FOUND, "no host in /z9");
    }

    @ParameterizedTest
    @EnumSource
    void whicheverRelayCrashesTheRestGetEachMessageOnceAndInOrder(OverlayKind network) {
        for (int victim = 1; victim < 9; victim++) {
            Company company = new Company(network, 9, victim);
            List<Reader> readers = company.cluster.hosts().stream()
                    .map(host -> subscribe(company, host))
                    .toList();
            company.cluster.links().duplication(0.1).jitter(3);
            company.cluster.at(company.cluster.now() + 20 + victim, company.host(victim)::crash);
            List<String> sent = IntStream.range(0, 60).mapToObj(String::valueOf).toList();
            List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
            for (String text : sent) {
                receipts.add(publish(company, 0, text, Audience.EVERYONE));
                company.cluster.runFor(1);
            }
            Delivery last = company.await(receipts.get(59));
            for (SimulatedHost host : company.cluster.running()) {
                assertThat(readers.get(host.index()).got)
                        .as("%s without h%d", host, victim)
                        .isEqualTo(sent);
            }
            assertThat(last.receivers()).hasSize(8);
            assertThat(last.missing().size() + last.failed()).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCrashedSubscriberDoesNotHoldUpTheStreamToTheOthers(OverlayKind network) {
        Company company = new Company(network, 9);
        int neighbor = (company.hub().index() + 1) % 9;
        Reader reader = subscribe(company, company.host(neighbor));
        SimulatedHost victim = company.host((neighbor + 3) % 9);
        subscribe(company, victim);
        int publisher = company.hub().index();
        publish(company, publisher, "first");
        victim.crash();
        long slowest = 0;
        for (int i = 0; i < 200; i++) {
            String text = String.valueOf(i);
            publish(company, publisher, text, Audience.EVERYONE);
            slowest = Math.max(slowest, company.until(() -> reader.got.contains(text), 10_000));
            company.cluster.runFor(25);
        }
        // The victim may be a relay, which is passed over after 200 ms.
        assertThat(slowest).isLessThan(300);
        assertThat(reader.got).hasSize(201);
    }

    @ParameterizedTest
    @EnumSource
    void batchesThatOvertakeEachOtherArriveInOrderAlsoAtASubscriberThatComesMidway(OverlayKind network) {
        for (int seed = 1; seed <= Integer.getInteger("orrery.seeds", 3); seed++) {
            Company company = new Company(network, 9, seed);
            Reader early = subscribe(company, company.host(4));
            Reader late = new Reader();
            publish(company, 0, "0");
            company.cluster.links().loss(0.1).duplication(0.1).jitter(60);
            List<String> sent =
                    IntStream.range(0, 300).mapToObj(String::valueOf).toList();
            int[] readyAt = {sent.size()};
            List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
            for (String text : sent.subList(1, 300)) {
                if (text.equals("50")) {
                    company.at(8).subscribers().subscribe("news", late, () -> readyAt[0] = receipts.size() + 1);
                }
                receipts.add(publish(company, 0, text, Audience.EVERYONE));
                company.cluster.runFor(10);
            }
            receipts.forEach(company::await);
            company.cluster.runFor(1_000);
            assertThat(early.got).as("seed %d", seed).isEqualTo(sent);
            assertThat(late.got)
                    .as("seed %d", seed)
                    .endsWith(sent.subList(readyAt[0], 300).toArray(String[]::new));
            assertThat(late.got.stream()
                            .filter(text -> !text.startsWith("lost"))
                            .map(Integer::valueOf)
                            .toList())
                    .isSorted()
                    .doesNotHaveDuplicates();
        }
    }

    @ParameterizedTest
    @EnumSource
    void bothEndsLearnWhatACutOffSubscriberMissed(OverlayKind network) {
        Company company = new Company(network, 6);
        Reader reader = subscribe(company, company.host(4));
        publish(company, 0, "first");
        company.cluster.links().partition(company.host(4)::equals);
        Delivery cut = publish(company, 0, "second");
        assertThat(cut.receivers()).isEmpty();
        assertThat(cut.missing().size() + cut.failed()).isEqualTo(1);
        company.cluster.runFor(10_000);
        assertThat(publish(company, 0, "third").failed()).isEqualTo(1);
        company.cluster.links().heal();
        company.cluster.runFor(30_000);
        publish(company, 0, "fourth");
        assertThat(reader.got).containsExactly("first", "lost 2 from /z0/h0", "fourth");
    }
}
