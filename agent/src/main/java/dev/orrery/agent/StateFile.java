package dev.orrery.agent;

import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.disk.BatchFile;
import dev.orrery.agent.disk.DataDirectory;
import dev.orrery.agent.disk.FileErrors;
import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;

/** A stored file: the magic number, the format version, the CRC-32C of the content, and the content. */
record StateFile(Path path) {
    private static final int MAGIC = 0x4F525259;
    private static final int FORMAT_VERSION = 1;

    /** Empty if the file does not exist. One that cannot be understood stops the agent, so it is never overwritten. */
    <T> Optional<T> read(Function<byte[], T> decode) {
        try {
            ByteReader in = new ByteReader(Files.readAllBytes(path));
            if (in.fixed32() != MAGIC) {
                throw new MalformedException("Orrery did not write it");
            }
            int version = in.u8();
            if (version > FORMAT_VERSION) {
                throw new OrreryException(
                        UNAVAILABLE,
                        path + " has format version " + version + " and this Orrery reads version " + FORMAT_VERSION
                                + ": run a newer Orrery");
            }
            int expected = in.fixed32();
            byte[] content = in.rest();
            if (BatchFile.checksum(content) != expected) {
                throw new MalformedException("its checksum is wrong");
            }
            return Optional.of(decode.apply(content));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot read " + path + ": " + FileErrors.reason(e));
        } catch (MalformedException e) {
            throw new OrreryException(
                    UNAVAILABLE,
                    path + " is corrupt (" + e.getMessage() + "): restore it, or move it away to start without it");
        }
    }

    void write(byte[] content) {
        ByteWriter out = new ByteWriter().fixed32(MAGIC).u8(FORMAT_VERSION).fixed32(BatchFile.checksum(content));
        try {
            DataDirectory.write(path, out.raw(content).toByteArray());
        } catch (IOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot write " + path + ": " + FileErrors.reason(e));
        }
    }
}
