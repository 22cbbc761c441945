package dev.orrery.protocol.trust;

import dev.orrery.api.Role;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.Names;
import java.security.PrivateKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A public key, bound to a name and a role by the authority above it. The fleet's own authority has no issuer; it is
 * left off the wire, since every host has it. Certificates have no dates, because nothing in a cluster reads the time
 * of day.
 */
public final class Certificate {
    /** So that a certificate, its host's name and a signature fit in the first packet of a handshake. */
    static final int MAX_BYTES = 1_000;

    private static final EnumCodes<Role> ROLES =
            new EnumCodes<>(Map.of(0, Role.HOST, 1, Role.ADMIN, 2, Role.AUTHORITY));
    private static final String PURPOSE = "certificate";
    private static final int MAX_DEPTH = 4;

    private final @Nullable Certificate issuer;
    private final Role role;
    private final String name;
    private final byte[] publicKey;
    private final byte[] signature;
    private final Fingerprint fingerprint;

    private Certificate(@Nullable Certificate issuer, Role role, String name, byte[] publicKey, byte[] signature) {
        this.issuer = issuer;
        this.role = role;
        this.name = name;
        this.publicKey = publicKey;
        this.signature = signature;
        this.fingerprint = Fingerprint.of(signedBytes());
    }

    static Certificate root(byte[] publicKey) {
        return new Certificate(null, Role.AUTHORITY, Names.ROOT, publicKey, new byte[0]);
    }

    /** Checks nothing, so call {@link #objectionTo} first. */
    Certificate issue(Role newRole, String newName, byte[] newKey, PrivateKey ownKey) {
        byte[] message = new Certificate(this, newRole, newName, newKey, new byte[0]).signedBytes();
        return new Certificate(this, newRole, newName, newKey, Signatures.sign(ownKey, PURPOSE, message));
    }

    /** A host's name, or an authority's zone. */
    public String name() {
        return name;
    }

    public Role role() {
        return role;
    }

    /** Covers the key, the name, the role and the issuer. */
    public Fingerprint fingerprint() {
        return fingerprint;
    }

    /** The authorities above it, the nearest first. */
    public List<Certificate> issuers() {
        List<Certificate> issuers = new ArrayList<>();
        for (Certificate above = issuer; above != null; above = above.issuer) {
            issuers.add(above);
        }
        return issuers;
    }

    /** This certificate, and the authorities above it. */
    public Stream<Certificate> chain() {
        return Stream.concat(Stream.of(this), issuers().stream());
    }

    /** The fleet's authority. */
    Certificate root() {
        return issuer == null ? this : issuer.root();
    }

    /** Why this may not issue a certificate for that name and role. */
    Optional<String> objectionTo(Role newRole, String newName) {
        if (role != Role.AUTHORITY) {
            return Optional.of("only an authority issues certificates, and this one is for the " + role + " " + name);
        }
        if (!Names.isBelow(newName, name) && !(newRole == Role.AUTHORITY && newName.equals(name))) {
            return Optional.of("the authority of " + name + " issues certificates only for names below that zone");
        }
        if (newRole == Role.ADMIN && !name.equals(Names.ROOT)) {
            return Optional.of("an admin acts on the whole fleet, so the authority of " + name + " cannot issue one");
        }
        if (issuers().size() + (newRole == Role.AUTHORITY ? 1 : 0) >= MAX_DEPTH) {
            return Optional.of("authority can be delegated at most " + (MAX_DEPTH - 1) + " times");
        }
        return Optional.empty();
    }

    /** Whether its issuer signed it, and had the right to. The issuer's own certificate is not checked. */
    boolean isRightlyIssued() {
        return issuer == null
                || (issuer.objectionTo(role, name).isEmpty() && issuer.signed(PURPOSE, signedBytes(), signature));
    }

    boolean signed(String purpose, byte[] message, byte[] claimed) {
        return Signatures.verifies(publicKey, purpose, message, claimed);
    }

    /** Writes the chain, without the fleet's authority. */
    void write(ByteWriter out) {
        out.varint(issuers().size());
        writeLinks(out);
    }

    /** Reads what {@link #write} wrote, and checks no signature. */
    static Certificate read(ByteReader in, Certificate root) {
        Certificate certificate = root;
        for (int left = in.upTo(MAX_DEPTH); left > 0; left--) {
            Role role = ROLES.read(in);
            String name = role == Role.AUTHORITY ? Names.readZone(in) : Names.readHost(in);
            certificate = new Certificate(certificate, role, name, in.bytes(), in.raw(Signatures.BYTES));
        }
        return certificate;
    }

    byte[] publicKey() {
        return publicKey;
    }

    private void writeLinks(ByteWriter out) {
        if (issuer != null) {
            issuer.writeLinks(out);
            out.varint(ROLES.code(role)).text(name).bytes(publicKey).raw(signature);
        }
    }

    private byte[] signedBytes() {
        ByteWriter out = new ByteWriter().varint(ROLES.code(role)).text(name).bytes(publicKey);
        if (issuer != null) {
            issuer.fingerprint.write(out);
        }
        return out.toByteArray();
    }

    @Override
    public String toString() {
        return role + " " + name;
    }
}
