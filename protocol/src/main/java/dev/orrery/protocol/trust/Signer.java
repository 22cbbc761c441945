package dev.orrery.protocol.trust;

import dev.orrery.api.Role;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.MalformedException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Signs for this host, and checks what others signed against the fleet's authority and its revocations. Making or
 * checking a signature takes about a millisecond. It belongs to the node's thread.
 */
public final class Signer {
    /** For a cluster with no authority: it signs nothing, and no proof satisfies it. */
    public static final Signer NONE = new Signer(null);

    private static final byte[] NOTHING = {};
    private static final int MAX_REMEMBERED = 8192;

    /** An authority's revocation of a certificate. It counts only if the authority is above that certificate. */
    public record Ban(Fingerprint authority, Fingerprint certificate) {}

    private final @Nullable Identity identity;

    /** The signatures and certificates that have been checked and found good. */
    private final ExpiringMap<Fingerprint, Boolean> genuine = ExpiringMap.leastRecentlyUsed(MAX_REMEMBERED);

    private Set<Ban> bans = Set.of();

    private Signer(@Nullable Identity identity) {
        this.identity = identity;
    }

    public static Signer of(@Nullable Identity identity) {
        return identity == null ? NONE : new Signer(identity);
    }

    /** Whether the cluster has an authority. */
    public boolean certified() {
        return identity != null;
    }

    /** Whether this host may install queries and change keys, as any may where there is no authority. */
    public boolean isAdmin() {
        return identity == null || (identity.certificate().role() == Role.ADMIN && !isRevoked(identity.certificate()));
    }

    /** A proof of about 200 bytes that this host signed the message; empty if there is no authority. */
    public byte[] sign(String purpose, byte[] message) {
        return identity == null ? NOTHING : identity.sign(purpose, message);
    }

    /** Whether that host signed the message, and is not revoked. */
    public boolean verifies(String host, String purpose, byte[] message, byte[] proof) {
        Certificate signer = signer(purpose, message, proof);
        return signer != null && isOf(signer, host) && !isRevoked(signer);
    }

    /** Whether an admin that is not revoked signed the message. */
    public boolean verifiesAdmin(String purpose, byte[] message, byte[] proof) {
        Certificate signer = signer(purpose, message, proof);
        return signer != null && signer.role() == Role.ADMIN && !isRevoked(signer);
    }

    public static boolean isOf(Certificate certificate, String host) {
        return certificate.role() != Role.AUTHORITY && certificate.name().equals(host);
    }

    /** Who signed the message, revoked or not; null unless the proof is genuine. Asking again soon is cheap. */
    public @Nullable Certificate signer(String purpose, byte[] message, byte[] proof) {
        Certificate signer = claimant(proof);
        if (signer == null || !signer.chain().allMatch(this::isGenuine)) {
            return null;
        }
        byte[] signature = Arrays.copyOfRange(proof, proof.length - Signatures.BYTES, proof.length);
        ByteWriter checked = new ByteWriter().text(purpose).bytes(message).raw(proof);
        return checkOnce(checked, () -> signer.signed(purpose, message, signature)) ? signer : null;
    }

    /** Whether a proof's certificate is from this authority. It does not check the message. */
    public boolean recognizes(byte[] proof) {
        Certificate claimant = claimant(proof);
        return claimant != null && claimant.chain().allMatch(this::isGenuine);
    }

    /** The certificate in a proof, unchecked; null if the bytes are not a proof. */
    public @Nullable Certificate claimant(byte[] proof) {
        if (identity == null || proof.length > Certificate.MAX_BYTES + Signatures.BYTES) {
            return null;
        }
        try {
            ByteReader in = new ByteReader(proof);
            Certificate claimant = Certificate.read(in, identity.certificate().root());
            return in.remaining() == Signatures.BYTES ? claimant : null;
        } catch (MalformedException e) {
            return null;
        }
    }

    /** Replaces the revocations. */
    public void ban(Set<Ban> all) {
        if (certified()) {
            bans = all;
        }
    }

    public boolean isRevoked(Certificate certificate) {
        return !bansOn(certificate).isEmpty();
    }

    /** The revocations of a certificate, and of the authorities above it. */
    public List<Ban> bansOn(Certificate certificate) {
        return bans.isEmpty()
                ? List.of()
                : possibleBans(certificate).filter(bans::contains).toList();
    }

    public boolean wouldRevokeSelf(Ban ban) {
        return identity != null && possibleBans(identity.certificate()).anyMatch(ban::equals);
    }

    private static Stream<Ban> possibleBans(Certificate certificate) {
        return certificate
                .chain()
                .flatMap(
                        link -> link.issuers().stream().map(above -> new Ban(above.fingerprint(), link.fingerprint())));
    }

    private boolean isGenuine(Certificate certificate) {
        ByteWriter checked = new ByteWriter().text("");
        certificate.write(checked);
        return checkOnce(checked, certificate::isRightlyIssued);
    }

    private boolean checkOnce(ByteWriter checked, BooleanSupplier check) {
        Fingerprint fingerprint = Fingerprint.of(checked.toByteArray());
        boolean good = genuine.get(fingerprint) != null || check.getAsBoolean();
        if (good) {
            genuine.put(fingerprint, true);
        }
        return good;
    }
}
