package dev.orrery.agent.internal.storage;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import dev.orrery.base.MalformedException;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;

/** Readable messages for file errors. Many of the JDK's own are only a path. */
public final class FileErrors {
    private FileErrors() {}

    public static OrreryException unreadable(Path file, IOException cause) {
        return new OrreryException(UNAVAILABLE, "cannot read " + file + ": " + reason(cause));
    }

    public static OrreryException unwritable(Path file, IOException cause) {
        return new OrreryException(UNAVAILABLE, "cannot write " + file + ": " + reason(cause));
    }

    public static OrreryException corrupt(Path file, MalformedException cause, String remedy) {
        return new OrreryException(UNAVAILABLE, file + " is corrupt (" + cause.getMessage() + "): " + remedy);
    }

    /** Throws {@link MalformedException} for a version that never existed. */
    public static void checkVersion(Path file, int found, int known) {
        if (found > known) {
            throw new OrreryException(
                    UNAVAILABLE,
                    file + " has format version " + found + " and this Orrery reads version " + known
                            + ": run a newer Orrery");
        }
        if (found < 1) {
            throw new MalformedException("it has no format version");
        }
    }

    public static String reason(IOException error) {
        if (error instanceof NoSuchFileException) {
            return "no such file or directory";
        }
        if (error instanceof AccessDeniedException) {
            return "permission denied";
        }
        if (error instanceof FileAlreadyExistsException) {
            return "a file is in the way";
        }
        if (error instanceof ClosedByInterruptException) {
            return "the thread was interrupted";
        }
        if (error instanceof CharacterCodingException) {
            return "it is not UTF-8 text; save it as UTF-8";
        }
        if (error instanceof FileSystemException system && system.getReason() != null) {
            return system.getReason();
        }
        return Objects.requireNonNullElse(error.getMessage(), error.toString());
    }
}
