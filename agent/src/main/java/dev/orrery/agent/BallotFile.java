package dev.orrery.agent;

import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.disk.BatchFile;
import dev.orrery.agent.disk.DataDirectory;
import dev.orrery.agent.disk.FileErrors;
import dev.orrery.coordination.polls.Journal;
import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The journal of votes and barriers: a magic number, a format version, and records that are appended and synced. A record
 * is its length, the wall-clock time, the CRC-32C of its content, the CRC-32C of those three, and the content. A last
 * record that a crash cut short was never acknowledged, and is dropped; any other damage stops the agent.
 */
final class BallotFile implements Journal {
    private static final int MAGIC = 0x4F524242;
    private static final int FORMAT_VERSION = 1;
    private static final int CHECKED_BYTES = 16;
    private static final int HEADER_BYTES = CHECKED_BYTES + Integer.BYTES;

    private final Path path;
    private final Executor workers;
    private final Executor loop;

    /** Where the next record goes; 0 while there is no file. */
    private volatile long end;

    BallotFile(Path path, Executor workers, Executor loop) {
        this.path = path;
        this.workers = workers;
        this.loop = loop;
    }

    @Override
    public List<Entry> recover() {
        try {
            ByteReader in = new ByteReader(Files.readAllBytes(path));
            if (in.fixed32() != MAGIC) {
                throw new MalformedException("Orrery did not write it");
            }
            int version = in.u8();
            if (version != FORMAT_VERSION) {
                throw new OrreryException(
                        UNAVAILABLE,
                        path + " has format version " + version + " and this Orrery reads version " + FORMAT_VERSION
                                + ": run a newer Orrery");
            }
            List<Entry> entries = new ArrayList<>();
            end = in.position();
            for (Entry entry = read(in); entry != null; entry = read(in)) {
                entries.add(entry);
                end = in.position();
            }
            return entries;
        } catch (NoSuchFileException e) {
            return List.of();
        } catch (IOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot read " + path + ": " + FileErrors.reason(e));
        }
    }

    OrreryException unreadable(MalformedException cause) {
        return new OrreryException(
                UNAVAILABLE,
                path + " is corrupt (" + cause.getMessage() + "): restore it, or move it away to start without it");
    }

    @Override
    public void write(byte[] entry, boolean replace, Consumer<@Nullable String> done) {
        workers.execute(() -> {
            String error = tryToWrite(entry, replace);
            loop.execute(() -> done.accept(error));
        });
    }

    private static @Nullable Entry read(ByteReader in) {
        if (in.remaining() < HEADER_BYTES) {
            return null;
        }
        byte[] header = in.raw(CHECKED_BYTES);
        if (in.fixed32() != BatchFile.checksum(header)) {
            // A file can grow before its new blocks are written, which leaves zeros.
            byte[] rest = in.rest();
            if (rest.length > 0 && Arrays.equals(rest, new byte[rest.length])) {
                return null;
            }
            throw new MalformedException("a record's header is damaged");
        }
        ByteReader fields = new ByteReader(header);
        int length = fields.fixed32();
        long ageMillis = Math.max(0, System.currentTimeMillis() - fields.fixed64());
        if (length > in.remaining()) {
            return null;
        }
        byte[] content = in.raw(length);
        if (fields.fixed32() == BatchFile.checksum(content)) {
            return new Entry(content, ageMillis);
        }
        if (in.remaining() > 0) {
            throw new MalformedException("a record's checksum is wrong");
        }
        return null;
    }

    private @Nullable String tryToWrite(byte[] entry, boolean replace) {
        byte[] header = new ByteWriter()
                .fixed32(entry.length)
                .fixed64(System.currentTimeMillis())
                .fixed32(BatchFile.checksum(entry))
                .toByteArray();
        boolean whole = replace || end == 0;
        ByteWriter out = whole ? new ByteWriter().fixed32(MAGIC).u8(FORMAT_VERSION) : new ByteWriter();
        byte[] bytes =
                out.raw(header).fixed32(BatchFile.checksum(header)).raw(entry).toByteArray();
        try {
            if (whole) {
                DataDirectory.write(path, bytes);
            } else {
                append(ByteBuffer.wrap(bytes));
            }
            end = (whole ? 0 : end) + bytes.length;
            return null;
        } catch (IOException e) {
            return "cannot write " + path + ": " + FileErrors.reason(e);
        }
    }

    private void append(ByteBuffer record) throws IOException {
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
            file.truncate(end).position(end);
            while (record.hasRemaining()) {
                file.write(record);
            }
            file.force(false);
        }
    }
}
