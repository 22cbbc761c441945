package dev.orrery.agent.internal.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostPortTest {
    @ParameterizedTest
    @CsvSource({
        "10.0.0.5, 10.0.0.5:7460, true",
        "10.0.0.5:0, 10.0.0.5:0, true",
        "seed-1.example.com:9, seed-1.example.com:9, false",
        "[::1], [::1]:7460, true",
        "[fe80::1%eth0]:65535, [fe80::1%eth0]:65535, true"
    })
    void readsNamesAndBothVersionsOfIp(String text, String normal, boolean literal) {
        HostPort address = HostPort.parse(text, 7460);
        assertThat(address).hasToString(normal);
        assertThat(address.isLiteral()).isEqualTo(literal);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "7460", ":7460", "::1", "a:65536", "a:-1", "a:b", "http://a:1", "a b"})
    void refusesWhatIsAmbiguousOrNoAddress(String text) {
        assertThatThrownBy(() -> HostPort.parse(text, 7460)).hasMessageContaining("HOST:PORT");
    }
}
