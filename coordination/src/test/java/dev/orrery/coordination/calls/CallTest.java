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
}
