package dev.orrery.server.access;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.internal.storage.TextFile;
import dev.orrery.api.OrreryException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** A file of certificates, a private key or both. Text between its blocks is ignored, as OpenSSL does. */
public final class PemFile {
    private static final String BEGIN = "-----BEGIN ";
    private static final String DASHES = "-----";
    private static final int SEQUENCE = 0x30;
    private static final int OCTET_STRING = 0x04;
    private static final byte[] VERSION_ZERO = {2, 1, 0};

    private record Block(String label, String text) {}

    private final Path file;
    private final List<Block> blocks = new ArrayList<>();

    /** {@code what} names the file in errors, as in "the certificate file". */
    public PemFile(Path file, String what) {
        this.file = file;
        String text = TextFile.read(file, what + " (in PEM form)", 4);
        for (int at = text.indexOf(BEGIN); at >= 0; at = text.indexOf(BEGIN, at)) {
            int labelEnd = text.indexOf(DASHES, at + BEGIN.length());
            String label = labelEnd < 0 ? "" : text.substring(at + BEGIN.length(), labelEnd);
            at = labelEnd < 0 ? -1 : text.indexOf("-----END " + label + DASHES, labelEnd + DASHES.length());
            if (at < 0) {
                throw fault("is cut short: a -----BEGIN line has no -----END line");
            }
            blocks.add(new Block(label, text.substring(labelEnd + DASHES.length(), at)));
        }
    }

    /** One or more, in the file's order. */
    public List<X509Certificate> certificates() {
        List<X509Certificate> certificates = new ArrayList<>();
        try {
            CertificateFactory factory = CertificateFactory.getInstance("X.509");
            for (Block block : blocks) {
                if (block.label().endsWith("CERTIFICATE")) {
                    certificates.add(
                            (X509Certificate) factory.generateCertificate(new ByteArrayInputStream(bytes(block))));
                }
            }
        } catch (CertificateException e) {
            throw fault("holds a damaged certificate (" + e.getMessage() + ")");
        }
        if (certificates.isEmpty()) {
            throw fault("holds no -----BEGIN CERTIFICATE----- block" + contents());
        }
        return certificates;
    }

    /** The file's private key, if it is of the same kind as the given public one. */
    Optional<PrivateKey> privateKeyLike(PublicKey other) {
        Block block = keyBlock();
        byte[] encoded = bytes(block);
        if (!block.label().equals("PRIVATE KEY")) {
            // The JDK reads only PKCS #8, which wraps a key of the older forms together with its algorithm's
            // identifier.
            encoded = element(SEQUENCE, VERSION_ZERO, algorithmOf(other), element(OCTET_STRING, encoded));
        }
        try {
            return Optional.of(
                    KeyFactory.getInstance(other.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(encoded)));
        } catch (GeneralSecurityException anotherKind) {
            return Optional.empty();
        }
    }

    private Block keyBlock() {
        List<Block> keys = blocks.stream()
                .filter(block -> block.label().endsWith("PRIVATE KEY"))
                .toList();
        if (keys.size() != 1) {
            throw fault(
                    keys.isEmpty()
                            ? "holds no private key" + contents()
                            : "holds " + keys.size() + " private keys: keep one");
        }
        Block key = keys.get(0);
        if (key.label().startsWith("ENCRYPTED") || key.text().contains(",ENCRYPTED")) {
            throw fault("holds a key with a passphrase: remove that with `openssl pkey -in FILE -out NEW`");
        }
        if (key.label().startsWith("OPENSSH")) {
            throw fault("holds an SSH key, not a certificate's");
        }
        return key;
    }

    private byte[] bytes(Block block) {
        try {
            return Base64.getDecoder().decode(block.text().replaceAll("[\\s\\h]", ""));
        } catch (IllegalArgumentException e) {
            throw fault("holds a " + block.label() + " block that is not Base64");
        }
    }

    private String contents() {
        return blocks.isEmpty()
                ? ""
                : ", only " + blocks.stream().map(Block::label).distinct().collect(Collectors.joining(", "));
    }

    private OrreryException fault(String problem) {
        return new OrreryException(BAD_INPUT, file + " " + problem);
    }

    /** The algorithm identifier, which is the first element of the key's DER encoding. */
    private static byte[] algorithmOf(PublicKey key) {
        byte[] der = key.getEncoded();
        int start = 2 + (der[1] < 0 ? der[1] & 0x7f : 0);
        return Arrays.copyOfRange(der, start, start + 2 + (der[start + 1] & 0x7f));
    }

    private static byte[] element(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        ByteArrayOutputStream der = new ByteArrayOutputStream();
        der.write(tag);
        if (length < 0x80) {
            der.write(length);
        } else {
            int lengthBytes = Integer.BYTES - Integer.numberOfLeadingZeros(length) / Byte.SIZE;
            der.write(0x80 | lengthBytes);
            der.write(
                    ByteBuffer.allocate(Integer.BYTES).putInt(length).array(),
                    Integer.BYTES - lengthBytes,
                    lengthBytes);
        }
        Arrays.stream(parts).forEach(der::writeBytes);
        return der.toByteArray();
    }
}
