package dev.orrery.agent.internal.storage;

import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import dev.orrery.base.MalformedException;
import dev.orrery.protocol.services.DurableLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A file of batches, each of which is on the disk when its write returns.
 *
 * <pre>
 * file   magic number, format version, least length of the file, frames, seal, zeros
 * frame  marker, length, CRC-32C of the batch, batch
 * </pre>
 *
 * Frames overwrite zeros that were written ahead, so that a sync seldom has the file's size to record. Each is synced
 * before the next begins, so a crash can tear only the last. The seal and the length are written after the sync, and wait
 * for none: a power cut may lose them, but where they stand they tell damage, which is refused, from a torn write.
 */
public final class BatchFile implements LogFile, AutoCloseable {
    private static final int MAGIC = 0x4F52524C;
    private static final int LENGTH_AT = 8;
    private static final int HEADER_BYTES = 12;
    private static final int MARKER = 0xB7C4A1F3;
    private static final int FRAME_HEADER_BYTES = 12;
    private static final long SEAL = 0xD3E1_5EA1_9B6F_27C5L;
    private static final int SPARE_BYTES = 64 << 10;

    private final Path path;

    private @Nullable FileChannel channel;
    private long end;
    private long size;
    private boolean closed;

    public BatchFile(Path path) {
        this.path = path;
    }

    /** Throws {@link MalformedException} if the file is damaged. */
    @Override
    public List<byte[]> read() {
        try {
            return parse(ByteBuffer.wrap(Files.readAllBytes(path)));
        } catch (NoSuchFileException e) {
            return List.of();
        } catch (IOException e) {
            throw FileErrors.unreadable(path, e);
        }
    }

    @Override
    public Path path() {
        return path;
    }

    @Override
    public synchronized void write(byte[] batch, boolean replace) {
        try {
            if (closed) {
                throw new IOException("the agent has stopped");
            }
            if (replace) {
                replace(frame(batch));
            } else {
                append(requireNonNull(channel), frame(batch));
            }
        } catch (IOException e) {
            throw FileErrors.unwritable(path, e);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        try {
            closeChannel();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void replace(ByteBuffer frame) throws IOException {
        closeChannel();
        end = HEADER_BYTES + (long) frame.remaining();
        ByteBuffer file = ByteBuffer.allocate(Math.toIntExact(end + SPARE_BYTES));
        file.putInt(MAGIC)
                .putInt(DurableLog.FORMAT)
                .putInt(file.capacity())
                .put(frame)
                .putLong(SEAL);
        DataDirectory.write(path, file.array());
        size = file.capacity();
        channel = FileChannel.open(path, WRITE);
    }

    private void append(FileChannel file, ByteBuffer frame) throws IOException {
        long at = end;
        end += frame.remaining();
        if (end + Long.BYTES <= size) {
            writeAt(file, at, frame);
            file.force(false);
        } else {
            size = end + SPARE_BYTES;
            writeAt(
                    file,
                    at,
                    ByteBuffer.allocate(frame.remaining() + SPARE_BYTES)
                            .put(frame)
                            .clear());
            file.force(false);
            writeAt(file, LENGTH_AT, ByteBuffer.allocate(Integer.BYTES).putInt(0, Math.toIntExact(size)));
        }
        writeAt(file, end, ByteBuffer.allocate(Long.BYTES).putLong(0, SEAL));
    }

    private static void writeAt(FileChannel file, long at, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            file.write(bytes, at + bytes.position());
        }
    }

    private void closeChannel() throws IOException {
        if (channel != null) {
            channel.close();
        }
    }

    private List<byte[]> parse(ByteBuffer file) {
        if (file.limit() < HEADER_BYTES || file.getInt() != MAGIC) {
            throw new MalformedException("Orrery did not write it");
        }
        int version = file.getInt();
        FileErrors.checkVersion(path, version, DurableLog.FORMAT);
        if (file.getInt() > file.limit()) {
            throw new MalformedException("it has been cut short");
        }
        List<byte[]> batches = new ArrayList<>();
        int at = HEADER_BYTES;
        for (byte[] batch = batchAt(file, at); batch != null; batch = batchAt(file, at)) {
            batches.add(DurableLog.upgrade(batch, version));
            at += FRAME_HEADER_BYTES + batch.length;
        }
        if (batches.isEmpty() || goesOnAfter(file, at)) {
            throw new MalformedException("the checksum at byte " + at + " is wrong");
        }
        return batches;
    }

    private static boolean goesOnAfter(ByteBuffer file, int at) {
        return IntStream.rangeClosed(at + 1, file.limit() - Long.BYTES)
                .anyMatch(later -> file.getLong(later) == SEAL || batchAt(file, later) != null);
    }

    private static byte @Nullable [] batchAt(ByteBuffer file, int at) {
        int room = file.limit() - at - FRAME_HEADER_BYTES;
        int length = room >= 0 && file.getInt(at) == MARKER ? file.getInt(at + Integer.BYTES) : 0;
        if (length <= 0 || length > room) {
            return null;
        }
        byte[] batch = new byte[length];
        file.get(at + FRAME_HEADER_BYTES, batch);
        return checksum(batch) == file.getInt(at + 2 * Integer.BYTES) ? batch : null;
    }

    private static ByteBuffer frame(byte[] batch) {
        ByteBuffer frame = ByteBuffer.allocate(FRAME_HEADER_BYTES + batch.length);
        return frame.putInt(MARKER)
                .putInt(batch.length)
                .putInt(checksum(batch))
                .put(batch)
                .flip();
    }

    public static int checksum(byte[] content) {
        CRC32C crc = new CRC32C();
        crc.update(content);
        return (int) crc.getValue();
    }
}
