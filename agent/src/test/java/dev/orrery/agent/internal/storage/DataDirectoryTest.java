package dev.orrery.agent.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A file that is the same as a hard link made earlier has needed no new space. {@code bench/run chaos disk} fills a disk. */
class DataDirectoryTest {
    @TempDir
    Path directory;

    @Test
    void aPublishedFileKeepsItsPlaceOnTheDiskAcrossAStopAndAKill() throws IOException {
        Path file = directory.resolve("api.addr");
        DataDirectory.publish(file, "127.0.0.1:7461".getBytes(UTF_8));
        Path first = Files.createLink(directory.resolve("first"), file);

        DataDirectory.withdraw(file);
        assertThat(file).doesNotExist();
        DataDirectory.publish(file, "127.0.0.1:54321".getBytes(UTF_8));
        assertThat(file).hasContent("127.0.0.1:54321");
        DataDirectory.publish(file, "[::1]:80".getBytes(UTF_8));

        assertThat(file).hasContent("[::1]:80");
        assertThat(Files.isSameFile(file, first)).isTrue();
    }

    @Test
    void publishingDoesNotWriteThroughALink() throws IOException {
        Path other = Files.writeString(directory.resolve("other"), "precious");
        Path file = Files.createSymbolicLink(directory.resolve("api.addr"), other);
        DataDirectory.publish(file, "127.0.0.1:7461".getBytes(UTF_8));
        assertThat(file).hasContent("127.0.0.1:7461");
        assertThat(other).hasContent("precious");
    }

    @Test
    void ensuringTheSameContentWritesNothingButMakesItPrivate() throws IOException {
        Path file = Files.writeString(directory.resolve("api.token"), "secret");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
        Path first = Files.createLink(directory.resolve("first"), file);

        DataDirectory.ensure(file, "secret".getBytes(UTF_8));
        assertThat(Files.isSameFile(file, first)).isTrue();
        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(PosixFilePermissions.fromString("rw-------"));

        DataDirectory.ensure(file, "another".getBytes(UTF_8));
        assertThat(file).hasContent("another");
        assertThat(first).hasContent("secret");
    }
}
