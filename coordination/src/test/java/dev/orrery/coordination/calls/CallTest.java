package dev.orrery.coordination.calls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.CallReply;
import dev.orrery.api.CallResult;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.protocol.services.Audience;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CallTest {
    @ParameterizedTest
    @EnumSource
    void aCallRunsOnceOnEachMatchingHostAndNamesThoseThatDidNotReply(OverlayKind network) {
        Company company = new Company(network, 9);
        List<Integer> ran = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            int index = i;
            company.at(i).calls().handle("echo", (call, reply) -> {
                ran.add(index);
                if (index == 6) {
                    company.cluster.at(company.cluster.now() + 500, company.host(6)::crash);
                } else {
                    company.cluster.at(company.cluster.now() + 15_000, () -> {
                        company.at(index);
                        reply.accept(
                                index == 7 ? CallReply.Status.FAILED : CallReply.Status.OK,
                                (call.caller() + call.text()).getBytes(UTF_8));
                    });
                }
            });
        }
        company.cluster.links().loss(0.05).duplication(0.2);
        CallResult result = company.await(
                company.at(0).calls().call("echo", "!".getBytes(UTF_8), Audience.zone("/", "i > 3"), 20_000));

        assertThat(ran).containsExactlyInAnyOrder(4, 5, 6, 7);
        assertThat(result.replies())
                .extracting(reply -> reply.host() + " " + reply.status() + " " + reply.text())
                .containsExactly(
                        "/z0/h6 NO_REPLY ",
                        "/z1/h4 OK /z0/h0!",
                        "/z1/h7 FAILED /z0/h0!",
                        "/z2/h5 OK /z0/h0!",
                        "/z2/h8 NO_HANDLER ");
    }

    @ParameterizedTest
    @EnumSource
    void aCallEndsWithItsLastReplyAndRefusesOneTooLarge(OverlayKind network) {
        Company company = new Company(network, 3);
        company.at(1)
                .calls()
                .handle("big", (call, reply) -> reply.accept(CallReply.Status.OK, new byte[(64 << 10) + 1]));
        CompletableFuture<CallResult> result =
                company.at(0).calls().call("big", new byte[0], Audience.zone("/", "i = 1"), 60_000);
        company.until(result::isDone, 50);
        assertThat(result.join().replies().get(0).text()).contains("past the limit of 64 KiB");
    }

    @ParameterizedTest
    @EnumSource
    void aCallReturnsAtItsTimeoutThoughAHostHasJustDied(OverlayKind network) {
        for (int dead = 1; dead < 9; dead++) {
            Company company = new Company(network, 9);
            for (int i = 0; i < 9; i++) {
                company.at(i).calls().handle("echo", (call, reply) -> reply.accept(CallReply.Status.OK, call.data()));
            }
            // A host's first call also has to find its way back to the caller, perhaps through the dead host.
            boolean first = dead % 2 == 0;
            if (!first) {
                company.await(company.at(0).calls().call("echo", new byte[1], Audience.EVERYONE, 1_000));
            }
            company.host(dead).crash();

            CompletableFuture<CallResult> result =
                    company.at(0).calls().call("echo", new byte[1], Audience.EVERYONE, 100);

            company.until(result::isDone, 101);
            assertThat(result.join().missing()).as("host %d", dead).isNotEmpty();
            assertThat(result.join().replies())
                    .isNotEmpty()
                    .allMatch(reply -> reply.status() == CallReply.Status.OK
                            || (first && reply.status() == CallReply.Status.NO_REPLY));
        }
    }

    @Test
    void cancelledCallsDoNotCountTowardTheLimitOfOpenOnes() {
        Company company = new Company(OverlayKind.ZONES, 2);
        company.at(1).calls().handle("echo", (call, reply) -> reply.accept(CallReply.Status.OK, call.data()));
        company.at(0).calls().handle("hang", (call, reply) -> {});
        List<CompletableFuture<CallResult>> abandoned = new ArrayList<>();
        for (int i = 0; i < 1_024; i++) {
            abandoned.add(company.at(0)
                    .calls()
                    .call("hang", new byte[0], Audience.host(company.host(0).name()), 3_600_000));
        }
        company.cluster.runFor(100);
        company.at(0);
        abandoned.forEach(call -> call.cancel(false));
        for (int i = 0; i < 1_023; i++) {
            abandoned.add(company.at(0)
                    .calls()
                    .call("hang", new byte[0], Audience.host(company.host(0).name()), 3_600_000));
        }

        CallResult result = company.await(company.at(0)
                .calls()
                .call("echo", new byte[1], Audience.host(company.host(1).name()), 1_000));

        assertThat(result.replies()).extracting(CallReply::status).containsExactly(CallReply.Status.OK);
    }

    @Test
    void aCallThatHasEndedIsNotKeptUntilItsTimeout() {
        Company company = new Company(OverlayKind.ZONES, 2);
        company.at(1).calls().handle("echo", (call, reply) -> reply.accept(CallReply.Status.OK, call.data()));
        WeakReference<CallResult> result = new WeakReference<>(
                company.await(company.at(0).calls().call("echo", new byte[1], Audience.EVERYONE, 3_600_000)));
        company.cluster.runFor(60_000);

        System.gc();

        assertThat(result.get()).isNull();
        Reference.reachabilityFence(company);
    }

    @Test
    void aHostWithNoRoomForAnotherRunningCallRefusesItUntilOthersEnd() {
        Company company = new Company(OverlayKind.ZONES, 3);
        company.limitMemory(List.of(company.host(1)), 2 << 20);
        List<Runnable> running = new ArrayList<>();
        company.at(1)
                .calls()
                .handle("slow", (call, reply) -> running.add(() -> reply.accept(CallReply.Status.OK, call.data())));
        List<CompletableFuture<CallResult>> calls = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            calls.add(company.at(0).calls().call("slow", new byte[65_000], Audience.zone("/", "i = 1"), 60_000));
            company.cluster.runFor(200);
        }
        assertThat(running).hasSizeBetween(2, 10);
        assertThat(company.await(calls.get(19)).replies().get(0).text())
                .contains("/z1/h1 has too little memory for this call");

        company.at(1);
        running.forEach(Runnable::run);
        assertThat(company.await(calls.get(0)).replies().get(0).data()).hasSize(65_000);
        company.cluster.runFor(5_000);
        assertThat(company.host(1).peek().services().context().config.memory().usedBytes())
                .isLessThan(100_000);
    }
}
