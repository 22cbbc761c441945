package dev.orrery.protocol.trust;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Role;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import java.security.KeyPair;
import java.security.PrivateKey;

/** A certificate with its private key: a host's, or an authority's. */
public final class Identity {
    private final Certificate certificate;
    private final PrivateKey key;

    Identity(Certificate certificate, PrivateKey key) {
        this.certificate = certificate;
        this.key = key;
    }

    /** A new authority over a whole fleet. */
    public static Identity newAuthority() {
        KeyPair keys = Signatures.newKeys();
        return new Identity(Certificate.root(keys.getPublic().getEncoded()), keys.getPrivate());
    }

    public Certificate certificate() {
        return certificate;
    }

    /** Makes a key, and certifies it. Throws {@link OrreryException} if this is not an authority that may. */
    public Identity issue(String rawName, Role role) {
        String name = role == Role.AUTHORITY ? Names.zone(rawName) : Names.host(rawName);
        certificate.objectionTo(role, name).ifPresent(objection -> {
            throw new OrreryException(BAD_INPUT, objection);
        });
        KeyPair keys = Signatures.newKeys();
        Certificate issued = certificate.issue(role, name, keys.getPublic().getEncoded(), key);
        ByteWriter handshake = new ByteWriter().text(name);
        issued.write(handshake);
        if (handshake.size() > Certificate.MAX_BYTES) {
            throw new OrreryException(
                    BAD_INPUT,
                    "the certificate would not fit in a packet; use a shorter name, or an authority nearer the top");
        }
        return new Identity(issued, keys.getPrivate());
    }

    /** A proof that this identity signed the message: its certificate, and a signature. */
    public byte[] sign(String purpose, byte[] message) {
        ByteWriter out = new ByteWriter();
        certificate.write(out);
        return out.raw(Signatures.sign(key, purpose, message)).toByteArray();
    }

    PrivateKey key() {
        return key;
    }

    @Override
    public String toString() {
        return "Identity[" + certificate + "]";
    }
}
