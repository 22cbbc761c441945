package dev.orrery.agent.internal.storage;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.orrery.api.OrreryException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/** A directory that one agent holds while it runs. The operating system lets go of it when the process dies. */
public final class DataDirectory implements AutoCloseable {
    static final String LOCK = "lock";
    // Agents compete for one byte of the lock file and clients test another, so a test never turns an agent away.
    private static final long OWNER_BYTE = 0;
    private static final long PRESENCE_BYTE = 1;
    private static final boolean POSIX =
            FileSystems.getDefault().supportedFileAttributeViews().contains("posix");
    // Closing any descriptor of a file drops all the process's locks on it, so a held lock file is never reopened.
    private static final Set<Path> HELD = new HashSet<>();

    private final Path path;
    private final FileChannel lock;

    private DataDirectory(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    /** Creates the directory if need be, and takes it. */
    public static synchronized DataDirectory lock(Path directory) {
        try {
            if (!Files.isDirectory(directory)) {
                Files.createDirectories(directory, permissions("rwx------"));
            }
            Path path = directory.toRealPath();
            if (!HELD.contains(path)) {
                FileChannel lock =
                        FileChannel.open(path.resolve(LOCK), Set.of(CREATE, WRITE), permissions("rw-------"));
                if (lock.tryLock(OWNER_BYTE, 1, false) != null) {
                    lock.lock(PRESENCE_BYTE, 1, false);
                    HELD.add(path);
                    return new DataDirectory(path, lock);
                }
                lock.close();
            }
        } catch (IOException e) {
            throw new OrreryException(
                    UNAVAILABLE, "cannot use the data directory " + directory + ": " + FileErrors.reason(e));
        }
        throw new OrreryException(
                CONFLICT,
                "the data directory " + directory
                        + " is locked by a running agent: stop that one, or give this one another --data-dir");
    }

    /** Whether an agent of this process is running on the directory. */
    public static synchronized boolean isHeldHere(Path directory) {
        try {
            return HELD.contains(directory.toRealPath());
        } catch (IOException absent) {
            return false;
        }
    }

    /** Whether an agent is running on the directory. */
    public static synchronized boolean isLocked(Path directory) throws IOException {
        try {
            if (HELD.contains(directory.toRealPath())) {
                return true;
            }
            try (FileChannel lock = FileChannel.open(directory.resolve(LOCK), READ)) {
                return lock.tryLock(PRESENCE_BYTE, 1, true) == null;
            }
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    /** Replaces a file whole or not at all, durably, readable by its owner alone. */
    public static void write(Path file, byte[] content) throws IOException {
        Path draft = file.resolveSibling(file.getFileName() + ".tmp");
        Files.deleteIfExists(draft);
        try {
            try (FileChannel out = FileChannel.open(draft, Set.of(CREATE_NEW, WRITE), permissions("rw-------"))) {
                writeAll(out, content);
                out.force(true);
            }
            Files.move(draft, file, ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
        if (POSIX) {
            try (FileChannel directory = FileChannel.open(file.toAbsolutePath().getParent(), READ)) {
                directory.force(true);
            }
        }
    }

    /** Like {@link #write}, but it needs no free space if the file has that content already. */
    public static void ensure(Path file, byte[] content) throws IOException {
        if (!holds(file, content)) {
            write(file, content);
        } else if (POSIX) {
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        }
    }

    /**
     * Atomically creates a short file that means something only while the agent runs. It reuses the disk blocks of the
     * one that was last withdrawn, so after the first time it works on a full disk.
     */
    public static void publish(Path file, byte[] content) throws IOException {
        Path spare = spareOf(file);
        withdraw(file);
        if (!Files.isRegularFile(spare, NOFOLLOW_LINKS)) {
            write(spare, content);
        } else if (!holds(spare, content)) {
            try (FileChannel out = FileChannel.open(spare, WRITE)) {
                writeAll(out, content);
                out.truncate(content.length);
            }
        }
        Files.move(spare, file, ATOMIC_MOVE);
    }

    /** Renames away what {@link #publish} created, if it is there, so that its disk blocks can be reused. */
    public static void withdraw(Path file) throws IOException {
        if (Files.exists(file, NOFOLLOW_LINKS)) {
            Files.move(file, spareOf(file), ATOMIC_MOVE);
        }
    }

    public Path path() {
        return path;
    }

    public Path resolve(String name) {
        return path.resolve(name);
    }

    @Override
    public void close() {
        synchronized (DataDirectory.class) {
            try {
                if (lock.isOpen()) {
                    HELD.remove(path);
                    lock.close();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private static Path spareOf(Path file) {
        return file.resolveSibling(file.getFileName() + ".spare");
    }

    private static boolean holds(Path file, byte[] content) throws IOException {
        return Files.isRegularFile(file) && Arrays.equals(Files.readAllBytes(file), content);
    }

    private static void writeAll(FileChannel out, byte[] content) throws IOException {
        ByteBuffer rest = ByteBuffer.wrap(content);
        while (rest.hasRemaining()) {
            out.write(rest);
        }
    }

    private static FileAttribute<?>[] permissions(String mode) {
        return POSIX
                ? new FileAttribute<?>[] {PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode))}
                : new FileAttribute<?>[0];
    }
}
