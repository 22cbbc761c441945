package dev.orrery.coordination.polls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Passage;
import dev.orrery.api.Quorum;
import dev.orrery.api.VoteCount;
import dev.orrery.base.ByteWriter;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.protocol.Impostor;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Votes, barriers and calls in a cluster with an authority, one of whose members misbehaves. */
class SignedBallotsTest {
    private static final TallyRules VERIFY = new TallyRules(true, 0);

    private final Identity authority = Identity.newAuthority();
    private Company company;
    private SimulatedHost ann;
    private SimulatedHost bob;
    private SimulatedHost absent;
    private SimulatedHost bad;

    private void start(OverlayKind network) {
        company = Company.certified(network, 5, authority);
        List<SimulatedHost> others = company.others();
        ann = others.get(0);
        bob = others.get(1);
        absent = others.get(2);
        bad = others.get(3);
    }

    private void vote(SimulatedHost host, String choice) {
        company.await(company.at(host).votes().vote("ship", choice, 1, Company.HOUR));
    }

    private CompletableFuture<VoteCount> tallying(TallyRules tallyRules) {
        return company.at(ann).votes().tally("ship", 0, Quorum.of(3), tallyRules, 0);
    }

    private VoteCount tally(TallyRules tallyRules) {
        company.cluster.runFor(500);
        return company.await(tallying(tallyRules));
    }

    private VoteCount.Choice honestNo() {
        return new VoteCount.Choice(
                "no", 2, Stream.of(ann, bob).map(SimulatedHost::name).sorted().toList());
    }

    private Forger forger(SimulatedHost host) {
        return new Forger(host.node(), "ship", 0);
    }

    @ParameterizedTest
    @EnumSource
    void aHubThatMakesUpAltersAndReplaysBallotsFoolsOnlyAPlainTally(OverlayKind network) {
        start(network);
        vote(ann, "no");
        vote(bob, "no");
        Forger hub = forger(company.hub());
        List.of(absent.name(), "/no/such", "/no/other").forEach(name -> hub.ballot(1, name, "", "yes", 1));
        hub.reportToCollectors();
        assertThat(tally(TallyRules.NONE).winner()).contains("yes");

        company.hub().node();
        hub.recast(1, 1, choice -> "yes").recast(1, 2, choice -> choice);
        VoteCount count = tally(VERIFY);
        assertThat(count.generation()).isEqualTo(1);
        assertThat(count.verified()).isTrue();
        assertThat(count.choices()).containsExactly(honestNo());
        assertThat(count.warnings()).hasSize(5).allMatch(warning -> warning.contains("is forged"));
    }

    @ParameterizedTest
    @EnumSource
    void noHonestHostStoresABallotThatItsVoterDidNotCast(OverlayKind network) {
        start(network);
        vote(ann, "no");
        forger(bad)
                .ballot(1, bob.name(), "", "yes", 1)
                .ballot(7, absent.name(), "", "yes", 1)
                .submitAll(bad.node())
                .copyTo(company.hub().name())
                .copyTo(bob.name());
        forger(bad).claim(0, -1).copyTo(company.hub().name()).copyTo(ann.name());
        company.cluster.runFor(500);
        vote(bob, "no");
        assertThat(tally(TallyRules.NONE).choices())
                .contains(honestNo())
                .noneMatch(choice -> choice.choice().equals("yes"));
    }

    @ParameterizedTest
    @EnumSource
    void nobodyVotesTwiceByTwoBallotsByPartiesOrByWeight(OverlayKind network) {
        start(network);
        vote(ann, "no");
        vote(bob, "no");
        forger(bad)
                .ballot(1, bad.name(), "a", "yes", 1)
                .ballot(1, bad.name(), "b", "yes", 1)
                .reportToCollectors();
        assertThat(tally(VERIFY).choices()).containsExactly(honestNo());

        Forger twice = forger(bad).ballot(1, bad.name(), "", "yes", 5).reportToCollectors();
        assertThat(tally(VERIFY).warnings())
                .singleElement()
                .asString()
                .contains(bad.name(), "weight 5", "--max-weight");
        assertThat(tally(new TallyRules(true, 1)).choices()).containsExactly(honestNo());

        twice.ballot(1, bad.name(), "", "yes", 1);
        VoteCount count = tally(VERIFY);
        assertThat(count.choices()).containsExactly(honestNo());
        assertThat(count.warnings()).containsExactly(bad.name() + " cast two different ballots, so neither counts");
    }

    @Test
    void aRevokedHostsBallotNoLongerCounts() {
        start(OverlayKind.ZONES);
        List.of(ann, bob, bad).forEach(host -> vote(host, "no"));
        company.restart(bob);
        assertThat(tally(VERIFY).winner()).contains("no");
        company.await(company.host(0)
                .node()
                .trust()
                .revoke(Revocation.of(authority, bad.identity().certificate(), List.of())));
        company.settle();
        VoteCount count = tally(VERIFY);
        assertThat(count.choices()).containsExactly(honestNo());
        assertThat(count.warnings()).singleElement().asString().contains(bad.name(), "revoked");
    }

    @Test
    void aLargeTallyIsCheckedAFewBallotsAtATimeWhileOtherWorkGoesOn() {
        start(OverlayKind.ZONES);
        vote(ann, "no");
        Forger flood = forger(bad).reportToCollectors();
        IntStream.range(0, 400).forEach(i -> flood.ballot(1, "/no/h" + i, "", "yes", 1));
        CompletableFuture<VoteCount> large = tallying(VERIFY);
        vote(bob, "no");
        assertThat(large).isNotDone();
        assertThat(company.await(large).warnings()).hasSize(101).endsWith("and 300 more such ballots");
    }

    @ParameterizedTest
    @EnumSource
    void onlyRealArrivalsOpenABarrier(OverlayKind network) {
        start(network);
        Function<SimulatedHost, CompletableFuture<Passage>> arrive =
                host -> company.at(host).barriers().await("go", 3, "", Company.HOUR, Company.LONG);
        CompletableFuture<Passage> waiter = arrive.apply(ann);
        company.cluster.runFor(500);
        new Forger(bad.node(), "go", 3)
                .ballot(1, bob.name(), "", "", 1)
                .ballot(1, absent.name(), "", "", 1)
                .claim(3, 3_600_000)
                .submitAll(bad.node())
                .copyTo(company.hub().name())
                .copyTo(ann.name())
                .release(bad.node(), ann.name());
        company.cluster.runFor(5_000);
        assertThat(waiter).isNotDone();
        assertThat(company.await(arrive.apply(bob)).arrived()).isEqualTo(3);
        assertThat(company.await(waiter).passed()).isTrue();

        List<CompletableFuture<Passage>> again =
                Stream.of(absent, ann, bob).map(arrive).toList();
        assertThat(again).allMatch(passage -> company.await(passage).generation() == 2);
    }

    @ParameterizedTest
    @EnumSource
    void aHandlerRunsOnlyForTheCallerThatSigned(OverlayKind network) {
        start(network);
        List<String> callers = new ArrayList<>();
        company.at(ann).calls().handle("who", (call, reply) -> callers.add(call.caller()));
        for (SimulatedHost alias : List.of(bob, bad)) {
            byte[] call = new ByteWriter()
                    .fixed64(alias.index())
                    .fixed64(alias.peek().services().membership().run())
                    .signed(alias.peek().services().scheduler().now())
                    .varint(1_000)
                    .text("who")
                    .bytes(new byte[0])
                    .varint(1_000)
                    .toByteArray();
            new Impostor(bad.node(), alias.name()).ask(ann.name(), "call", call);
        }
        company.cluster.runFor(500);
        assertThat(callers).containsExactly(bad.name());
    }

    @Test
    void thereIsNothingToVerifyWithoutAnAuthority() {
        Votes votes = new Company(OverlayKind.ZONES, 1).at(0).votes();
        assertThatThrownBy(() -> votes.tally("ship", 0, Quorum.NONE, VERIFY, 0))
                .hasMessageContaining("this one has none");
    }
}
