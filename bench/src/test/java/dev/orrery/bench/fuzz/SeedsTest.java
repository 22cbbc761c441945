package dev.orrery.bench.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SeedsTest {
    private static final int SEEDS_TRIED = 25;

    static Set<String> targets() {
        return Fuzz.TARGETS.keySet();
    }

    /** Otherwise a change of format would leave the fuzzer at the first check, finding nothing. */
    @ParameterizedTest
    @MethodSource("targets")
    void seedsGetPastTheReader(String name, @TempDir Path scratch) throws IOException {
        Target target = Fuzz.named(name, scratch);
        List<byte[]> seeds = target.seeds();
        assertThat(seeds).isNotEmpty();
        for (byte[] seed : seeds.subList(0, Math.min(seeds.size(), SEEDS_TRIED))) {
            assertThat(target.accepts(seed)).as("%s", new String(seed, UTF_8)).isTrue();
        }
    }
}
