package dev.orrery.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.OrreryException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NamesTest {
    @ParameterizedTest
    @CsvSource({"web1,/web1", "/eu/ams/web1,/eu/ams/web1", "eu/web 1/,/eu/web 1", "/zürich/<b>,/zürich/<b>"})
    void aHostsNameIsNormalized(String given, String normal) {
        assertThat(Names.host(given)).isEqualTo(normal);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "/", "//", "/eu//web1", "/eu/../x", "/eu/*", "/ eu/x", "a\u001b[2J", "a\nb", "a\u202eb"})
    void aNameThatWouldMisleadIsRefused(String name) {
        assertThatThrownBy(() -> Names.host(name)).isInstanceOf(OrreryException.class);
    }

    @Test
    void aNameIsLimitedInBytes() {
        assertThat(Names.host("x".repeat(511))).hasSize(512);
        assertThatThrownBy(() -> Names.host("é".repeat(256))).hasMessageContaining("512 bytes");
    }

    @Test
    void zonesMatchWholeSegments() {
        assertThat(Names.isBelow("/eu/ams", "/eu")).isTrue();
        assertThat(Names.isBelow("/eu", "/")).isTrue();
        assertThat(Names.isBelow("/europe/ams", "/eu")).isFalse();
        assertThat(Names.isBelow("/eu", "/eu")).isFalse();
    }

    @Test
    void aLongListIsCutShortAndCounted() {
        List<String> names = List.of("/a", "/b", "/c");
        assertThat(Names.few(names, 3)).isEqualTo("/a, /b, /c");
        assertThat(Names.few(names, 2)).isEqualTo("/a, /b and 1 more");
    }

    @Test
    void theBuiltInColumnsCannotBeSet() {
        assertThat(Names.attribute("Load")).isEqualTo("load");
        assertThatThrownBy(() -> Names.attribute("Zone")).hasMessageContaining("cannot be set");
    }
}
