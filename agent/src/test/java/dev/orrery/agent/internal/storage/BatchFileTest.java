package dev.orrery.agent.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.base.MalformedException;
import dev.orrery.protocol.services.DurableLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BatchFileTest {
    private static final int HEADER_BYTES = 12;

    @TempDir
    Path directory;

    private Path path;
    private byte[] whole;
    private int lastFrameAt;
    private int end;

    @BeforeEach
    void write() throws IOException {
        path = directory.resolve("log");
        try (BatchFile file = new BatchFile(path)) {
            file.write("replaced".getBytes(UTF_8), true);
            file.write("first".getBytes(UTF_8), true);
            file.write("second".getBytes(UTF_8), false);
            file.write("third".getBytes(UTF_8), false);
        }
        whole = Files.readAllBytes(path);
        lastFrameAt = 3 * HEADER_BYTES + "firstsecond".length();
        end = lastFrameAt + HEADER_BYTES + "third".length();
    }

    @Test
    void aBatchOfFormat1IsMarkedAsOneUntilTheFileIsReplaced(@TempDir Path elsewhere) throws IOException {
        Path log = Files.copy(Path.of("src/test/resources/format-1/ballots.log"), elsewhere.resolve("log"));
        try (BatchFile file = new BatchFile(log)) {
            assertThat(file.read()).isNotEmpty().allMatch(batch -> batch[0] == (byte) DurableLog.FORMAT_1_BATCH);

            file.write(new byte[] {2}, true);

            assertThat(file.read()).containsExactly(new byte[] {2});
        }
    }

    @Test
    void aTornLastWriteIsDroppedWhereverItWasCut() throws IOException {
        assertThat(read(whole)).containsExactly("first", "second", "third");
        for (int cut = lastFrameAt; cut < end; cut++) {
            byte[] torn = whole.clone();
            Arrays.fill(torn, cut, torn.length, (byte) 0);
            assertThat(read(torn)).containsExactly("first", "second");
        }
    }

    @Test
    void aLastBatchWhoseSealWasLostCounts() throws IOException {
        Arrays.fill(whole, end, whole.length, (byte) 0);

        assertThat(read(whole)).containsExactly("first", "second", "third");
    }

    @Test
    void damageToAnyBatchThatWasWrittenWholeIsRefused() {
        for (int at = HEADER_BYTES; at < end; at++) {
            byte[] damaged = whole.clone();
            damaged[at] ^= 4;
            assertThatThrownBy(() -> read(damaged)).isInstanceOf(MalformedException.class);
        }
    }

    @Test
    void aShortEmptyOrNewerFileIsRefused() {
        assertThatThrownBy(() -> read(Arrays.copyOf(whole, lastFrameAt))).hasMessageContaining("cut short");
        assertThatThrownBy(() -> read(new byte[0])).hasMessageContaining("did not write it");
        whole[7] = 3;
        assertThatThrownBy(() -> read(whole)).hasMessageContaining("format version 3");
    }

    @Test
    void batchesMayOutgrowTheRoomMadeForThemAndTheLongerFileCannotBeCutUnseen() throws IOException {
        try (BatchFile file = new BatchFile(path)) {
            file.write(new byte[1], true);
            file.write(new byte[1 << 20], false);
            file.write(new byte[2], false);
            assertThat(file.read()).extracting(batch -> batch.length).containsExactly(1, 1 << 20, 2);
        }
        byte[] cut = Arrays.copyOf(Files.readAllBytes(path), 1 << 19);
        assertThatThrownBy(() -> read(cut)).hasMessageContaining("cut short");
    }

    private List<String> read(byte[] content) throws IOException {
        try (BatchFile file = new BatchFile(Files.write(path, content))) {
            return file.read().stream().map(batch -> new String(batch, UTF_8)).toList();
        }
    }
}
