package dev.orrery.protocol.trust;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.security.PrivateKey;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Identities and certificates as text, in the blocks of RFC 7468. Text outside the blocks is ignored. A certificate's
 * block holds a format version, the fleet's public key, and the chain down from it; a private key is in PKCS #8.
 *
 * <p>Reading throws {@link MalformedException}, with a reason that never repeats the text.
 */
public final class Pem {
    private static final int VERSION = 1;
    private static final String CERTIFICATE = "ORRERY CERTIFICATE";
    private static final String PRIVATE_KEY = "PRIVATE KEY";
    private static final String CHECK = "key check";
    private static final int LINE_CHARS = 64;

    private Pem() {}

    public static String of(Certificate certificate) {
        ByteWriter out = new ByteWriter().u8(VERSION).bytes(certificate.root().publicKey());
        certificate.write(out);
        return "# " + certificate + "\n" + block(CERTIFICATE, out.toByteArray());
    }

    public static String of(Identity identity) {
        return of(identity.certificate()) + "# Keep this secret.\n"
                + block(PRIVATE_KEY, identity.key().getEncoded());
    }

    /** Their signatures are not checked. */
    public static List<Certificate> certificates(String text) {
        return blocks(text, CERTIFICATE).stream().map(Pem::certificate).toList();
    }

    public static Identity identity(String text) {
        List<Certificate> certificates = certificates(text);
        List<byte[]> keys = blocks(text, PRIVATE_KEY);
        if (certificates.size() != 1) {
            throw new MalformedException("it holds " + certificates.size() + " Orrery certificates, and needs one");
        }
        if (keys.size() != 1) {
            throw new MalformedException("it holds " + keys.size() + " private keys, and needs one");
        }
        Certificate certificate = certificates.get(0);
        if (!certificate.chain().allMatch(Certificate::isRightlyIssued)) {
            throw new MalformedException("its certificate is damaged");
        }
        PrivateKey key = Signatures.privateKey(keys.get(0));
        if (!certificate.signed(CHECK, new byte[0], Signatures.sign(key, CHECK, new byte[0]))) {
            throw new MalformedException("its private key is not its certificate's");
        }
        return new Identity(certificate, key);
    }

    private static Certificate certificate(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        if (in.u8() != VERSION) {
            throw new MalformedException("its certificate is damaged, or from a newer Orrery");
        }
        Certificate certificate = Certificate.read(in, Certificate.root(in.bytes()));
        in.end();
        return certificate;
    }

    private static String block(String label, byte[] content) {
        String lines = Base64.getMimeEncoder(LINE_CHARS, new byte[] {'\n'}).encodeToString(content);
        return "-----BEGIN " + label + "-----\n" + lines + "\n-----END " + label + "-----\n";
    }

    private static List<byte[]> blocks(String text, String label) {
        return Pattern.compile("-----BEGIN " + label + "-----([^-]*+)-----END " + label + "-----")
                .matcher(text)
                .results()
                .map(block -> decode(block.group(1)))
                .toList();
    }

    private static byte[] decode(String base64) {
        try {
            return Base64.getMimeDecoder().decode(base64);
        } catch (IllegalArgumentException e) {
            throw new MalformedException("one of its blocks is not base64");
        }
    }
}
