package dev.orrery.protocol.trust;

import dev.orrery.api.Role;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Signs for this host, and checks what others signed against the fleet's authority and its revocations. Making or checking
 * a signature takes about a millisecond. It belongs to the node's thread.
 */
public final class Signer {
    /** For a cluster with no authority: it signs nothing, and no proof satisfies it. */
    public static final Signer NONE = new Signer(null);

    private static final byte[] NOTHING = {};
    private static final int MAX_REMEMBERED = 8192;

    /** An authority's word against a certificate. It counts only if the authority is above that certificate. */
    public record Ban(Fingerprint authority, Fingerprint certificate) {}

    private final @Nullable Identity identity;

    /** What has been checked and found good, the least used first. */
    private final Map<Fingerprint, Boolean> genuine = new LinkedHashMap<>(2, 0.75f, true);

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

    /** A proof of about 200 bytes that this host made the statement; empty if there is no authority. */
    public byte[] sign(String purpose, byte[] statement) {
        return identity == null ? NOTHING : identity.sign(purpose, statement);
    }

    /** Whether that host made the statement, and is not revoked. */
    public boolean verifies(String host, String purpose, byte[] statement, byte[] proof) {
        Certificate signer = signer(purpose, statement, proof);
        return signer != null && isOf(signer, host) && !isRevoked(signer);
    }

    /** Whether an admin that is not revoked made the statement. */
    public boolean verifiesAdmin(String purpose, byte[] statement, byte[] proof) {
        Certificate signer = signer(purpose, statement, proof);
        return signer != null && signer.role() == Role.ADMIN && !isRevoked(signer);
    }

    public static boolean isOf(Certificate certificate, String host) {
        return certificate.role() != Role.AUTHORITY && certificate.name().equals(host);
    }

    /** Who made the statement, revoked or not; null unless the proof is genuine. Asking again soon is cheap. */
    public @Nullable Certificate signer(String purpose, byte[] statement, byte[] proof) {
        Certificate signer = claimant(proof);
        if (signer == null || !signer.chain().allMatch(this::isGenuine)) {
            return null;
        }
        byte[] signature = Arrays.copyOfRange(proof, proof.length - Signatures.BYTES, proof.length);
        ByteWriter question = new ByteWriter().text(purpose).bytes(statement).raw(proof);
        return remembered(question, () -> signer.signed(purpose, statement, signature)) ? signer : null;
    }

    /** Whether a proof's certificate is from this authority. It does not check the statement. */
    public boolean recognizes(byte[] proof) {
        Certificate claimant = claimant(proof);
        return claimant != null && claimant.chain().allMatch(this::isGenuine);
    }

    /** Whose a proof says that it is, unchecked; null if it is not a proof. */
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
        ByteWriter question = new ByteWriter().text("");
        certificate.write(question);
        return remembered(question, certificate::isRightlyIssued);
    }

    private boolean remembered(ByteWriter question, BooleanSupplier check) {
        Fingerprint fingerprint = Fingerprint.of(question.toByteArray());
        if (genuine.get(fingerprint) != null) {
            return true;
        }
        if (!check.getAsBoolean()) {
            return false;
        }
        genuine.put(fingerprint, true);
        if (genuine.size() > MAX_REMEMBERED) {
            genuine.remove(genuine.keySet().iterator().next());
        }
        return true;
    }
}
