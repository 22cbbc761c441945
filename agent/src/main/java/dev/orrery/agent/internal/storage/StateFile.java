package dev.orrery.agent.internal.storage;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * A stored file: the magic number, the format version, the CRC-32C of the content, and the content.
 *
 * @param version the format version that is written, and the newest that is read
 */
public record StateFile(Path path, int version) {
    public static final String REMEDY = "restore it, or move it away to start without it";

    private static final int MAGIC = 0x4F525259;

    public StateFile(Path path) {
        this(path, 1);
    }

    /** Empty if the file does not exist. One that cannot be understood stops the agent, so it is never overwritten. */
    <T> Optional<T> read(Function<byte[], T> decode) {
        return readVersioned((content, found) -> decode.apply(content));
    }

    /** The same, for a content that has had several layouts: the decoder is also given the file's version. */
    <T> Optional<T> readVersioned(BiFunction<byte[], Integer, T> decode) {
        try {
            ByteReader in = new ByteReader(Files.readAllBytes(path));
            if (in.fixed32() != MAGIC) {
                throw new MalformedException("Orrery did not write it");
            }
            int found = in.u8();
            FileErrors.checkVersion(path, found, version);
            int expected = in.fixed32();
            byte[] content = in.rest();
            if (BatchFile.checksum(content) != expected) {
                throw new MalformedException("its checksum is wrong");
            }
            return Optional.of(decode.apply(content, found));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw FileErrors.unreadable(path, e);
        } catch (MalformedException e) {
            throw FileErrors.corrupt(path, e, REMEDY);
        }
    }

    void write(byte[] content) {
        ByteWriter out = new ByteWriter().fixed32(MAGIC).u8(version).fixed32(BatchFile.checksum(content));
        try {
            DataDirectory.write(path, out.raw(content).toByteArray());
        } catch (IOException e) {
            throw FileErrors.unwritable(path, e);
        }
    }
}
