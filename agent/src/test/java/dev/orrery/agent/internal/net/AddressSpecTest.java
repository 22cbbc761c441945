package dev.orrery.agent.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressSpecTest {
    private final FakeNetwork machine = new FakeNetwork()
            .set(
                    "lo 127.0.0.1",
                    "lo ::1",
                    "eth2 fe80::1",
                    "eth2 fd00::5",
                    "eth2 10.0.0.5",
                    "eth2.7 fe80::2",
                    "eth2.7 fd01::7",
                    "eth1 10.128.0.6",
                    "eth1 192.168.1.6");

    @ParameterizedTest
    @CsvSource({
        "eth2, 10.0.0.5:7",
        "eth2:99, 10.0.0.5:99",
        "eth2.7:99, [fd01:0:0:0:0:0:0:7]:99",
        "10.0.0.0/9, 10.0.0.5:7",
        "10.200.1.1/9:99, 10.128.0.6:99",
        "fd00::/16, [fd00:0:0:0:0:0:0:5]:7",
        "[fd01::/16]:99, [fd01:0:0:0:0:0:0:7]:99",
        "10.1.2.3:4, 10.1.2.3:4",
        "[fd02::1], [fd02:0:0:0:0:0:0:1]:7"
    })
    void anInterfaceOrANetworkGivesItsOneAddress(String given, String expected) {
        assertThat(resolve(given)).hasToString(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "eth1, several addresses (10.128.0.6",
        "10.0.0.0/8, several addresses",
        "172.16.0.0/12, none of this machine's",
        "eth0, none of this machine's",
        "10.0.0.0/33, not a network",
        "10.0.0.256/8, not a network",
        "10/8, not a network",
        "fd00:::1/8, not a network",
        "10.0.0.5:99999, --http '10.0.0.5:99999' is not an address",
        "eth0/8, not a network"
    })
    void anythingElseIsRefused(String given, String message) {
        assertThatThrownBy(() -> resolve(given)).hasMessageContaining(message);
    }

    @Test
    void aNameThatIsNoInterfaceIsAHostName() {
        assertThat(AddressSpec.parse("--bind", "web1.example.com", machine).isFixed())
                .isTrue();
    }

    @Test
    void thisMachinesLoopbackIsFoundByItsNetwork() {
        assertThat(HostPort.of(AddressSpec.resolve("--http", "127.0.0.1/32:0", 7)))
                .hasToString("127.0.0.1:0");
    }

    private HostPort resolve(String given) {
        return HostPort.of(AddressSpec.parse("--http", given, machine).resolve(7, machine));
    }
}
