package dev.orrery.agent.internal.storage;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.trust.Fingerprint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/**
 * Where a data directory is, in terms that distinguish it from a copy. A restart, a rename and a new mount point change
 * none of them. A value that the system cannot give is zero.
 *
 * @param machine a hash of the machine's id, which differs on each machine that is made from one image
 */
public record DirectoryLocation(long directoryInode, long lockInode, long machine) {
    private static final Path MACHINE_ID = Path.of("/etc/machine-id");

    /** File systems whose inode numbers may change at each mount. */
    private static final Pattern UNSTABLE = Pattern.compile("fuse.*|.*fat.*|msdos|cifs|smb.*|9p|virtiofs|vboxsf");

    public static DirectoryLocation of(Path directory) {
        return new DirectoryLocation(inode(directory), inode(directory.resolve(DataDirectory.LOCK)), hash(MACHINE_ID));
    }

    /** Whether the directory at this location was copied file by file from the other. False if that cannot be known. */
    public boolean isCopyOf(DirectoryLocation original, Path directory) {
        try {
            return directoryInode != original.directoryInode
                    && lockInode != original.lockInode
                    && !UNSTABLE.matcher(Files.getFileStore(directory).type()).matches();
        } catch (IOException unknownFileSystem) {
            return false;
        }
    }

    /** Of a file's content; zero if it cannot be read. */
    public static long hash(Path file) {
        try {
            return Fingerprint.of(Files.readAllBytes(file)).high();
        } catch (IOException unknown) {
            return 0;
        }
    }

    public void write(ByteWriter out) {
        out.fixed64(directoryInode).fixed64(lockInode).fixed64(machine);
    }

    public static DirectoryLocation read(ByteReader in) {
        return new DirectoryLocation(in.fixed64(), in.fixed64(), in.fixed64());
    }

    private static long inode(Path file) {
        try {
            return Files.getAttribute(file, "unix:ino") instanceof Long number ? number : 0;
        } catch (IOException | UnsupportedOperationException | IllegalArgumentException unknown) {
            return 0;
        }
    }
}
