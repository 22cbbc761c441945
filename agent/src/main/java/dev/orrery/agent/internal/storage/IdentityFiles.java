package dev.orrery.agent.internal.storage;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Role;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.protocol.trust.Pem;
import java.nio.file.Path;
import java.util.List;

/** Reads identities and certificates. No message here repeats what a file holds. */
public final class IdentityFiles {
    /** Enough for half a million certificates. */
    private static final int MAX_RECORD_MEBIBYTES = 256;

    private IdentityFiles() {}

    public static Identity parse(String text, String source) {
        try {
            return Pem.identity(text);
        } catch (MalformedException e) {
            throw new OrreryException(
                    BAD_INPUT, source + " is not one that `orrery ca` made, or not all of it: " + e.getMessage());
        }
    }

    /** @param what names the file in errors, as in "the identity" */
    public static Identity read(Path file, String what) {
        return parse(TextFile.read(file, what, 1), what + " " + file);
    }

    public static Identity ofHost(Identity identity) {
        if (identity.certificate().role() == Role.AUTHORITY) {
            throw new OrreryException(
                    BAD_INPUT,
                    "that identity is an authority, which no agent should hold; make the host's own with `orrery ca issue`");
        }
        return identity;
    }

    public static List<Certificate> certificates(Path file) {
        try {
            return Pem.certificates(TextFile.read(file, "the certificates in", MAX_RECORD_MEBIBYTES));
        } catch (MalformedException e) {
            throw new OrreryException(BAD_INPUT, "cannot read the certificates in " + file + ": " + e.getMessage());
        }
    }
}
