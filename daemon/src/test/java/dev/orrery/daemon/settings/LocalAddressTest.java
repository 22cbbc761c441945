package dev.orrery.daemon.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.server.dns.IpLiteral;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LocalAddressTest {
    private static final Map<String, List<InetAddress>> MACHINE = Map.of(
            "lo", addresses("127.0.0.1", "::1"),
            "eth0", addresses("fe80::1", "fd00::5", "10.0.0.5"),
            "eth0.7", addresses("fe80::2", "fd01::7"),
            "eth1", addresses("10.128.0.6", "192.168.1.6"),
            "down0", addresses());

    @ParameterizedTest
    @CsvSource({
        "eth0, 10.0.0.5",
        "eth0:99, 10.0.0.5:99",
        "eth0.7:99, [fd01:0:0:0:0:0:0:7]:99",
        "10.0.0.0/9, 10.0.0.5",
        "10.200.1.1/9:99, 10.128.0.6:99",
        "fd00::/16, [fd00:0:0:0:0:0:0:5]",
        "[fd01::/16]:99, [fd01:0:0:0:0:0:0:7]:99",
        "10.1.2.3:4, 10.1.2.3:4",
        "web1.example.com, web1.example.com"
    })
    void anInterfaceOrANetworkGivesItsOneAddress(String given, String expected) {
        assertThat(LocalAddress.expand("--bind", given, () -> MACHINE)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "eth1, several addresses (10.128.0.6",
        "10.0.0.0/8, several addresses",
        "172.16.0.0/12, none of this machine's",
        "down0, none of this machine's",
        "10.0.0.0/33, not a network",
        "10/8, not a network",
        "10.0.0.5:99999, --bind '10.0.0.5:99999' is not an address",
        "eth0/8, not a network"
    })
    void anythingElseIsRefused(String given, String message) {
        assertThatThrownBy(() -> LocalAddress.expand("--bind", given, () -> MACHINE))
                .hasMessageContaining(message);
    }

    @Test
    void thisMachinesLoopbackIsFoundByItsNetwork() {
        assertThat(LocalAddress.expand("--bind", "127.0.0.1/32:0")).isEqualTo("127.0.0.1:0");
    }

    private static List<InetAddress> addresses(String... texts) {
        return Stream.of(texts).map(text -> IpLiteral.parse(text).orElseThrow()).toList();
    }
}
