package dev.orrery.coordination.topics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Delivery;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.coordination.topics.MulticastTest.Reader;
import dev.orrery.protocol.Impostor;
import dev.orrery.protocol.services.Audience;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A subscriber is told of each message that it misses, and of no other. */
class LostMessagesTest {
    private static final String LOST_TWO = "lost 2 from /z0/h0";

    private Company company;

    private Reader subscribe() {
        Reader reader = new Reader();
        CompletableFuture<Void> ready = new CompletableFuture<>();
        reader.watch = company.at(4).subscribers().subscribe("news", reader, () -> ready.complete(null));
        company.await(ready);
        return reader;
    }

    private Delivery publish(String text, String where) {
        return company.await(
                company.at(0).publisher().publish("news", List.of(text.getBytes(UTF_8)), Audience.zone("/", where)));
    }

    private void cutOffWhile(Runnable action) {
        company.cluster.links().partition(company.host(4)::equals);
        action.run();
        company.cluster.runFor(10_000);
        company.cluster.links().heal();
        company.cluster.runFor(40_000);
    }

    /** The batches that reach a bystander from now on. */
    private List<byte[]> overhear() {
        List<byte[]> batches = new ArrayList<>();
        company.host(5).node().services().broadcast().joinGroup("news", unused -> {});
        company.host(5).node().services().broadcast().respond("publish", (sender, in) -> {
            batches.add(in.rest());
            return null;
        });
        return batches;
    }

    private void send(byte[] batch) {
        new Impostor(company.host(5).node(), "/z0/h0").ask("/z1/h4", "publish", batch);
        company.cluster.runFor(100);
    }

    private void loseTwo(String where) {
        cutOffWhile(() -> List.of("a", "b").forEach(text -> publish(text, where)));
    }

    @ParameterizedTest
    @CsvSource({"ZONES, false", "MESH, false", "ZONES, true", "MESH, true"})
    void aPublishersFirstMessagesAreReportedLostEvenIfItSendsNoMore(OverlayKind network, boolean certified) {
        company = Company.of(network, 6, certified);
        Reader reader = subscribe();
        loseTwo("");
        assertThat(reader.got).containsExactly(LOST_TWO);
        publish("c", "");
        assertThat(reader.got).containsExactly(LOST_TWO, "c");
    }

    @ParameterizedTest
    @EnumSource
    void whatWasPublishedBeforeTheSubscriptionIsNoLoss(OverlayKind network) {
        company = new Company(network, 6);
        publish("before", "");
        Reader reader = subscribe();
        loseTwo("");
        publish("c", "");
        assertThat(reader.got).containsExactly(LOST_TWO, "c");
    }

    @ParameterizedTest
    @EnumSource
    void aSubscriberThatBeganWhileCutOffIsToldOfAllThatItMayHaveMissed(OverlayKind network) {
        company = new Company(network, 6);
        publish("before", "");
        List<Reader> readers = new ArrayList<>();
        cutOffWhile(() -> readers.add(subscribe()));
        publish("after", "");
        assertThat(readers.get(0).got).containsExactly("lost 1 from /z0/h0", "after");
    }

    /** The publisher sees nothing amiss: it skips a branch in which it knows of no subscriber. */
    @ParameterizedTest
    @CsvSource({"ZONES, 0", "MESH, 0", "ZONES, 30000", "MESH, 30000"})
    void aSubscriberWhoseAnnouncementWasLostIsToldWhatItMissedWithNoFurtherMessage(
            OverlayKind network, long mutedMillis) {
        company = new Company(network, 6);
        company.cluster.runFor(10_000);
        company.cluster.links().block((from, to) -> from.equals(company.host(4)));
        Reader reader = new Reader();
        CompletableFuture<Void> ready = new CompletableFuture<>();
        company.at(4).subscribers().subscribe("news", reader, () -> ready.complete(null));
        assertThat(publish("a", "").receivers()).isEmpty();
        company.await(ready);
        company.cluster.runFor(mutedMillis);
        company.cluster.links().heal();
        company.cluster.runFor(60_000);
        assertThat(reader.got).containsExactly("lost 1 from /z0/h0");
    }

    @Test
    void aHostThatHasJustRestartedSkipsNobodySinceItMissedTheAnnouncements() {
        company = new Company(OverlayKind.ZONES, 6);
        int[] batches = {0};
        company.host(3).node().services().broadcast().respond("publish", (sender, in) -> {
            batches[0]++;
            return null;
        });
        company.start(company.host(0).crash());
        company.cluster.runFor(3_000);
        publish("a", "");
        assertThat(batches[0]).isEqualTo(1);
        company.cluster.runFor(10_000);
        publish("b", "");
        assertThat(batches[0]).isEqualTo(1);
    }

    @Test
    void aHostThatStaysFailedDoesNotMakeASubscriberAnnounceItselfAgain() {
        company = new Company(OverlayKind.ZONES, 6);
        company.host(5).crash();
        company.settle();
        List<String> announcers = new ArrayList<>();
        company.host(1).node().services().broadcast().respondToJoins((sender, in) -> {
            announcers.add(sender);
            return null;
        });
        subscribe();
        company.host(3).crash();
        company.settle();
        company.restart(company.host(3));
        company.cluster.runFor(600_000);
        assertThat(announcers).containsExactly("/z1/h4");
    }

    @ParameterizedTest
    @EnumSource
    void withAConditionOnlyAHostThatMatchesHasLostAnything(OverlayKind network) {
        company = new Company(network, 6);
        Reader reader = subscribe();
        loseTwo("i = 9");
        assertThat(publish("not yet", "i = 9").receivers()).isEmpty();
        company.host(4).set("i", 9);
        assertThat(publish("now", "i = 9").receivers()).containsExactly("/z1/h4");
        loseTwo("i = 9");
        assertThat(reader.got).containsExactly("now", LOST_TWO);
    }

    @ParameterizedTest
    @EnumSource
    void aLatePacketBringsNoOldMessageToANewSubscriber(OverlayKind network) {
        company = new Company(network, 6);
        List<byte[]> batches = overhear();
        Reader first = subscribe();
        publish("a", "");
        company.restart(company.host(4));
        Reader second = subscribe();
        send(batches.get(0));
        assertThat(first.got).containsExactly("a");
        assertThat(second.got).isEmpty();
    }

    @Test
    void aFailedHostCostsAnIdleTopicNothing() {
        company = new Company(OverlayKind.ZONES, 6);
        subscribe();
        company.host(5).crash();
        company.settle();
        int[] batches = {0};
        company.host(4).node().services().broadcast().respond("publish", (sender, in) -> {
            batches[0]++;
            return null;
        });
        publish("a", "");
        company.cluster.runFor(600_000);
        assertThat(batches[0]).isEqualTo(1);
    }

    @Test
    void aFalseNumberDoesNotStopAStreamForGood() {
        company = new Company(OverlayKind.ZONES, 6);
        List<byte[]> batches = overhear();
        Reader reader = subscribe();
        publish("a", "");
        ByteReader real = new ByteReader(batches.get(0));
        String topic = real.text();
        long stream = real.fixed64();
        byte[] batch = new ByteWriter()
                .text(topic)
                .fixed64(stream)
                .varint(1L << 62)
                .varint(1L << 62)
                .varint(0)
                .text("")
                .varint(0)
                .toByteArray();
        send(batch);
        assertThat(publish("b", "").receivers()).isEmpty();
        publish("c", "");
        assertThat(reader.got).endsWith("c");
    }
}
