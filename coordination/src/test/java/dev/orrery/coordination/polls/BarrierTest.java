package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Passage;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BarrierTest {
    private static CompletableFuture<Passage> arrive(Company company, SimulatedHost host, int count) {
        return company.at(host).barriers().await("go", count, "", Company.HOUR, Company.LONG);
    }

    private static List<CompletableFuture<Passage>> arrive(Company company, List<SimulatedHost> hosts, int count) {
        return hosts.stream().map(host -> arrive(company, host, count)).toList();
    }

    private static boolean allPassed(List<CompletableFuture<Passage>> waiters) {
        return waiters.stream()
                .allMatch(waiter -> waiter.isDone() && waiter.join().passed());
    }

    @ParameterizedTest
    @EnumSource
    void nobodyPassesUntilTheLastArrivesAndThenAllDoAtOnce(OverlayKind network) {
        Company company = new Company(network, 12);
        List<CompletableFuture<Passage>> waiters =
                new ArrayList<>(arrive(company, company.cluster.hosts().subList(1, 12), 12));
        waiters.add(arrive(company, company.host(1), 12));
        company.cluster.runFor(20_000);
        assertThat(waiters).noneMatch(CompletableFuture::isDone);

        waiters.add(arrive(company, company.host(0), 12));
        company.until(() -> allPassed(waiters), 25);
    }

    @ParameterizedTest
    @EnumSource
    void aLateWaiterAndARestartedOnePassAndAReusedNameStartsAfresh(OverlayKind network) {
        Company company = new Company(network, 6);
        List<SimulatedHost> hosts = company.others();
        arrive(company, hosts.get(0), 2);
        company.cluster.runFor(100);
        hosts.get(0).crash();
        assertThat(company.await(arrive(company, hosts.get(1), 2))).isEqualTo(new Passage("go", 1, 2, 2, true, 0));
        company.cluster.runFor(100);
        company.restart(hosts.get(1));
        RoundOptions late = new RoundOptions(0, 3_600_000, 30_000);
        assertThat(company.await(company.at(hosts.get(2)).barriers().await("go", 2, "", late, 0)))
                .isEqualTo(new Passage("go", 1, 3, 2, true, 0));

        CompletableFuture<Passage> again = arrive(company, hosts.get(1), 2);
        company.restart(hosts.get(0));
        assertThat(company.await(arrive(company, hosts.get(0), 2)).generation()).isEqualTo(1);
        company.cluster.runFor(3_000);
        assertThat(again).isNotDone();
        company.await(arrive(company, hosts.get(0), 2));
        assertThat(company.await(again)).isEqualTo(new Passage("go", 2, 2, 2, true, 0));
    }

    @ParameterizedTest
    @EnumSource
    void arrivalsOutliveTheHubAndAddUpWhenAPartitionHeals(OverlayKind network) {
        Company company = new Company(network, 12);
        SimulatedHost hub = company.hub();
        List<SimulatedHost> hosts = company.others();
        arrive(company, hub, 12);
        List<CompletableFuture<Passage>> waiters = new ArrayList<>(arrive(company, hosts.subList(0, 3), 12));
        company.cluster.runFor(500);
        hub.crash();
        company.cluster.links().partition(host -> host.index() < 6);
        waiters.addAll(arrive(company, hosts.subList(3, 11), 12));
        company.cluster.runFor(30_000);
        assertThat(waiters).noneMatch(CompletableFuture::isDone);

        company.cluster.links().heal();
        company.until(() -> allPassed(waiters), 40_000);
    }

    @ParameterizedTest
    @EnumSource
    void aTimeoutAnotherCountAndExpiryAreNeverAPass(OverlayKind network) {
        Company company = new Company(network, 4);
        RoundOptions brief = new RoundOptions(7, 5_000);
        assertThat(company.await(company.at(0).barriers().await("go", 3, "", brief, 300)))
                .isEqualTo(new Passage("go", 7, 1, 3, false, 0));
        company.assertRefused(arrive(company, company.host(1), 2), CONFLICT, "waits for 3, not 2");
        company.assertRefused(arrive(company, company.host(1), 3), NOT_FOUND, "generation 7", "expired");
        company.assertRefused(company.at(2).barriers().await("go", 3, "", brief, 300), NOT_FOUND, "expired");
        assertThat(company.await(company.at(2).barriers().await("go", 3, "", Company.HOUR, 0)))
                .isEqualTo(new Passage("go", 8, 1, 3, false, 0));
    }

    @ParameterizedTest
    @EnumSource
    void aNewcomerToAnOldBarrierNeitherPassesItNorLeavesAnArrivalAtTheNext(OverlayKind network) {
        Company company = new Company(network, 6);
        List<SimulatedHost> hosts = company.others();
        arrive(company, hosts.subList(0, 2), 2).forEach(company::await);
        company.cluster.runFor(100);
        company.restart(company.hub());

        Passage refused = company.await(company.at(hosts.get(2)).barriers().await("go", 2, "", Company.HOUR, 20_000));
        assertThat(refused).isEqualTo(new Passage("go", 2, 1, 2, false, 1));
        assertThat(refused.shortfall()).contains("give --generation 1");
        RoundOptions named = new RoundOptions(1, 3_600_000);
        assertThat(company.await(company.at(hosts.get(2)).barriers().await("go", 2, "", named, 0))
                        .passed())
                .isTrue();
        company.cluster.runFor(3_000);

        CompletableFuture<Passage> newcomer = arrive(company, hosts.get(3), 2);
        company.cluster.runFor(20_000);
        assertThat(newcomer).isNotDone();
        CompletableFuture<Passage> veteran = arrive(company, hosts.get(0), 2);
        company.until(() -> allPassed(List.of(newcomer, veteran)), 100);
        assertThat(newcomer.join().generation()).isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource
    void aWhollyNewGroupOrCountStartsAfreshAndLatenessIsTheWaitersToChoose(OverlayKind network) {
        Company company = new Company(network, 8);
        List<SimulatedHost> hosts = company.others();
        arrive(company, hosts.subList(0, 2), 2).forEach(company::await);
        RoundOptions strict = new RoundOptions(0, 3_600_000, 0);
        CompletableFuture<Passage> first = company.at(hosts.get(2)).barriers().await("go", 2, "", strict, Company.LONG);
        company.cluster.runFor(60_000);
        assertThat(first).isNotDone();
        RoundOptions lenient = new RoundOptions(0, 3_600_000, 120_000);
        assertThat(company.await(company.at(hosts.get(3)).barriers().await("go", 2, "", lenient, 0)))
                .isEqualTo(new Passage("go", 1, 3, 2, true, 0));
        assertThat(company.await(arrive(company, hosts.get(4), 2)).generation()).isEqualTo(2);
        assertThat(company.await(first)).isEqualTo(new Passage("go", 2, 2, 2, true, 0));
        assertThat(company.await(arrive(company, hosts.get(5), 1)).generation()).isEqualTo(3);
    }

    /** The oracle: when anyone passes for the nth time, everyone has begun to arrive n times. */
    @ParameterizedTest
    @EnumSource
    void aLoopStaysInStepUnderLossRestartsAndPartitions(OverlayKind network) {
        for (int seed = 1; seed <= Integer.getInteger("orrery.seeds", 2); seed++) {
            Company company = new Company(network, 6, seed);
            company.cluster.links().loss(0.05).duplication(0.05).jitter(10);
            Random random = new Random(seed);
            Loop loop = new Loop(company, random);
            for (int fault = 0; fault < 8; fault++) {
                SimulatedHost victim = company.host(random.nextInt(6));
                if (random.nextInt(3) == 0) {
                    company.cluster.links().partition(victim::equals);
                    loop.runFor(random.nextInt(8_000));
                    company.cluster.links().heal();
                } else {
                    loop.crash(victim);
                    loop.runFor(random.nextInt(6_000));
                    company.start(victim);
                }
                loop.runFor(6_000);
            }
            long before = loop.passed[0];
            loop.runFor(30_000);
            assertThat(loop.passed[0]).as("seed %d goes on", seed).isGreaterThan(before + 5);
        }
    }

    /** Hosts that pass one barrier again and again. Each keeps its count across restarts, and gives it only after one. */
    private static final class Loop {
        final long[] passed = new long[6];
        private final long[] begun = new long[6];
        private final boolean[] restarted = new boolean[6];
        private final Map<SimulatedHost, CompletableFuture<Passage>> waits = new HashMap<>();
        private final Company company;
        private final Random random;

        Loop(Company company, Random random) {
            this.company = company;
            this.random = random;
        }

        void crash(SimulatedHost host) {
            waits.remove(host.crash());
            restarted[host.index()] = true;
        }

        void runFor(long millis) {
            for (long end = company.cluster.now() + millis; company.cluster.now() < end; ) {
                company.cluster.running().forEach(this::step);
                company.cluster.runFor(100);
            }
        }

        private void step(SimulatedHost host) {
            int i = host.index();
            CompletableFuture<Passage> wait = waits.get(host);
            if (wait == null && host.peek().joined() && random.nextBoolean()) {
                begun[i] = passed[i] + 1;
                RoundOptions options = new RoundOptions(restarted[i] ? begun[i] : 0, 3_600_000);
                waits.put(host, company.at(host).barriers().await("go", 6, "", options, Company.LONG));
            } else if (wait != null && wait.isDone()) {
                waits.remove(host);
                if (!wait.isCompletedExceptionally()) {
                    restarted[i] = false;
                    assertThat(wait.join()).isEqualTo(new Passage("go", ++passed[i], 6, 6, true, 0));
                    assertThat(LongStream.of(begun)).allMatch(arrivals -> arrivals >= passed[i]);
                }
            }
        }
    }

    @Test
    void theBytesOfAnArrivalDoNotGrowWithTheFleet() {
        assertThat(bytesPerArrival(75)).isLessThan(2 * bytesPerArrival(15));
    }

    private static long bytesPerArrival(int hosts) {
        Company company = new Company(OverlayKind.ZONES, hosts);
        long before = company.bytesSent();
        List<CompletableFuture<Passage>> waiters = arrive(company, company.cluster.hosts(), hosts);
        company.until(() -> allPassed(waiters), 1_000);
        return (company.bytesSent() - before) / hosts;
    }
}
