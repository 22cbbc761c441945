package dev.orrery.agent.internal.net;

import static dev.orrery.agent.internal.net.FakeNetwork.ip;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.agent.internal.net.AddressPolicy.Choice;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressPolicyTest {
    private static final String SEED = "192.0.2.1";
    private static final String PEER = "192.0.2.2";

    private final FakeNetwork machine = new FakeNetwork();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # --bind   | the machine's addresses                                  | route to the seed | advertised
            0.0.0.0    | lo 127.0.0.1; eth0 10.0.0.5; eth0 fd00::5                |            | 10.0.0.5
            0.0.0.0    | eth0 10.0.0.5 default; wg0 10.8.0.5                      | 10.8.0.5   | 10.8.0.5
            0.0.0.0    | eth1 10.1.0.5; eth0 10.0.0.5 default                     |            | 10.0.0.5
            0.0.0.0    | docker0 172.17.0.1; br-0123456789ab 172.18.0.1; br0 10.0.0.5 |        | 10.0.0.5
            0.0.0.0    | docker0 172.17.0.1; eth0 10.0.0.5 default                | 172.17.0.1 | 172.17.0.1
            0.0.0.0    | eth0 169.254.3.4; eth1 10.0.0.5                          |            | 10.0.0.5
            0.0.0.0    | lo 127.0.0.1; eth0 10.0.0.5; eth1 10.1.0.5               | 127.0.0.1  | 10.0.0.5
            [::]       | eth0 fe80::1; eth0 fd00::5; eth0 10.0.0.5                |            | 10.0.0.5
            [::]       | eth0 10.0.0.5; eth0 fd00::beef temporary; eth0 fd00::5   | fd00::beef | fd00::5
            [::]       | eth0 fe80::1; eth0 fd00::beef temporary                  |            | fd00::beef
            eth0       | eth0 fd00::beef temporary; eth0 fd00::5; eth1 10.0.0.5   | fd00::beef | fd00::5
            eth0       | eth0 10.0.0.5; eth0 10.0.0.99                            |            | 10.0.0.5
            10.0.0.0/8 | eth0 10.0.0.5 default; eth1 10.1.0.5                     | 10.1.0.5   | 10.1.0.5
            """)
    void ofSeveralAddressesTheOneThatPeersCanUseIsAdvertised(
            String bind, String addresses, String source, String expected) {
        machine.set(addresses.split(";"));
        if (source != null) {
            machine.route(SEED, source);
        }
        assertThat(policy(bind, null).choose(List.of(new HostPort(SEED, 1))).advertised())
                .isEqualTo(ip(expected));
    }

    @Test
    void peersOnTwoNetworksDoNotMoveAnAddressThatSomeOfThemFace() {
        machine.set("eth0 10.0.0.5 default", "eth1 10.1.0.5")
                .route(SEED, "10.1.0.5")
                .route(PEER, "10.0.0.5");
        AddressPolicy policy = policy("0.0.0.0", null);
        Choice first = policy.choose(() -> List.of(ip(SEED)), null);
        assertThat(policy.choose(() -> List.of(ip(PEER), ip(SEED)), first).advertised())
                .isEqualTo(ip("10.1.0.5"));
        assertThat(policy.choose(() -> List.of(ip(PEER)), first).advertised()).isEqualTo(ip("10.0.0.5"));
    }

    @Test
    void aBridgeThatCameUpFirstGivesWayToTheRealNetwork() {
        AddressPolicy policy = policy("0.0.0.0", null);
        machine.set("docker0 172.17.0.1");
        Choice first = policy.choose(List.of());
        assertThat(first.tentative()).isTrue();
        machine.set("docker0 172.17.0.1", "eth0 10.0.0.5");
        Choice second = policy.choose(List::of, first);
        assertThat(second.advertised()).isEqualTo(ip("10.0.0.5"));
        assertThat(second.tentative()).isFalse();
    }

    @Test
    void anAddressThatTheOperatorGaveIsAlwaysKept() {
        AddressPolicy policy = policy("eth0", "198.51.100.7:9000");
        machine.set("eth0 10.0.0.5");
        Choice first = policy.choose(List.of());
        machine.set("eth0 10.0.0.6");
        Choice second = policy.choose(List::of, first);
        assertThat(second.bound()).isEqualTo(ip("10.0.0.6"));
        assertThat(HostPort.of(policy.advertised(second, 7460))).hasToString("198.51.100.7:9000");
    }

    private AddressPolicy policy(String bind, String advertise) {
        return new AddressPolicy(
                AddressSpec.parse("--bind", bind, machine),
                advertise == null ? null : AddressSpec.parse("--advertise", advertise, machine),
                machine);
    }
}
