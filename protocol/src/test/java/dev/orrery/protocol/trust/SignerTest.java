package dev.orrery.protocol.trust;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Role;
import java.security.KeyPair;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SignerTest {
    private static final byte[] WORDS = "words".getBytes(UTF_8);
    private static final Identity ROOT = Identity.newAuthority();
    private static final Identity EUROPE = ROOT.issue("/eu", Role.AUTHORITY);
    private static final Identity WEB = EUROPE.issue("/eu/web1", Role.HOST);

    private final Signer verifier = Signer.of(ROOT.issue("/us/db1", Role.HOST));

    /** What someone who holds the issuer's key can make with other code than ours. */
    private static Identity forged(Identity issuer, String name, Role role) {
        KeyPair keys = Signatures.newKeys();
        return new Identity(
                issuer.certificate().issue(role, name, keys.getPublic().getEncoded(), issuer.key()), keys.getPrivate());
    }

    private boolean accepts(Identity signer, String host) {
        return verifier.verifies(host, "test", WORDS, signer.sign("test", WORDS));
    }

    @Test
    void aProofHoldsOnlyForItsHostPurposeAndStatement() {
        byte[] proof = WEB.sign("test", WORDS);
        assertThat(verifier.verifies("/eu/web1", "test", WORDS, proof)).isTrue();
        assertThat(verifier.verifies("/eu/web2", "test", WORDS, proof)).isFalse();
        assertThat(verifier.verifies("/eu/web1", "other", WORDS, proof)).isFalse();
        assertThat(verifier.verifies("/eu/web1", "test", "swords".getBytes(UTF_8), proof))
                .isFalse();
        assertThat(verifier.verifiesAdmin("test", WORDS, proof)).isFalse();
        assertThat(Signer.NONE.verifies("/eu/web1", "test", WORDS, proof)).isFalse();
    }

    @Test
    void noChangedByteOfAProofGoesUnnoticed() {
        byte[] proof = ROOT.issue("/a", Role.HOST).sign("test", WORDS);
        assertThat(verifier.verifies("/a", "test", WORDS, proof)).isTrue();
        for (int i = 0; i < proof.length; i++) {
            byte[] changed = proof.clone();
            changed[i] ^= 1;
            assertThat(verifier.signer("test", WORDS, changed)).as("byte %d", i).isNull();
        }
    }

    @Test
    void aCertificateCountsOnlyIfItsIssuerHadTheRight() {
        assertThat(accepts(forged(EUROPE, "/eu/web2", Role.HOST), "/eu/web2")).isTrue();
        assertThat(accepts(forged(EUROPE, "/us/db2", Role.HOST), "/us/db2")).isFalse();
        assertThat(accepts(forged(EUROPE, "/europe/x", Role.HOST), "/europe/x")).isFalse();
        assertThat(accepts(forged(EUROPE, "/eu/boss", Role.ADMIN), "/eu/boss")).isFalse();
        assertThat(accepts(forged(WEB, "/eu/web1/child", Role.HOST), "/eu/web1/child"))
                .isFalse();
        assertThat(accepts(forged(forged(EUROPE, "/", Role.AUTHORITY), "/us/x", Role.HOST), "/us/x"))
                .isFalse();
        assertThat(accepts(Identity.newAuthority().issue("/eu/web1", Role.HOST), "/eu/web1"))
                .isFalse();
        assertThat(accepts(EUROPE, "/eu")).isFalse();
    }

    @Test
    void anAuthoritySaysWhatItMayNotIssue() {
        assertThatThrownBy(() -> EUROPE.issue("/us/x", Role.HOST)).hasMessageContaining("only for names below");
        assertThatThrownBy(() -> EUROPE.issue("/eu/x", Role.ADMIN)).hasMessageContaining("whole fleet");
        assertThatThrownBy(() -> WEB.issue("/eu/web1/x", Role.HOST)).hasMessageContaining("only an authority");
        Identity third = EUROPE.issue("/eu/a", Role.AUTHORITY).issue("/eu/a/b", Role.AUTHORITY);
        assertThat(accepts(third.issue("/eu/a/b/h", Role.HOST), "/eu/a/b/h")).isTrue();
        assertThatThrownBy(() -> third.issue("/eu/a/b/c", Role.AUTHORITY)).hasMessageContaining("at most 3 times");
        assertThatThrownBy(() -> third.issue("/eu/a/b" + ("/" + "x".repeat(60)).repeat(6), Role.HOST))
                .hasMessageContaining("would not fit");
    }

    @Test
    void aRevocationCountsOnlyFromAboveAndCoversAllBelow() {
        Fingerprint sibling = ROOT.issue("/us", Role.AUTHORITY).certificate().fingerprint();
        verifier.ban(Set.of(new Signer.Ban(sibling, WEB.certificate().fingerprint())));
        assertThat(accepts(WEB, "/eu/web1")).isTrue();
        verifier.ban(Set.of(new Signer.Ban(
                ROOT.certificate().fingerprint(), EUROPE.certificate().fingerprint())));
        assertThat(accepts(WEB, "/eu/web1")).isFalse();
        assertThat(accepts(ROOT.issue("/eu/web1", Role.HOST), "/eu/web1")).isTrue();
    }

    @Test
    void anIdentityIsReadHoweverItWasSaved() {
        String text = Pem.of(WEB);
        for (String saved :
                List.of(text, text.replace("\n", "\r\n"), "title\n\n" + text.indent(4), text.replace('\n', ' '))) {
            assertThat(accepts(Pem.identity(saved), "/eu/web1")).isTrue();
        }
    }

    @Test
    void aBadIdentityIsRefusedWithItsCause() {
        String certificate = Pem.of(WEB.certificate());
        String otherKey = Pem.of(EUROPE).substring(Pem.of(EUROPE.certificate()).length());
        assertThatThrownBy(() -> Pem.identity(certificate)).hasMessageContaining("0 private keys");
        assertThatThrownBy(() -> Pem.identity(otherKey)).hasMessageContaining("0 Orrery certificates");
        assertThatThrownBy(() -> Pem.identity(certificate + otherKey)).hasMessageContaining("not its certificate's");
        assertThatThrownBy(() -> Pem.identity(Pem.of(forged(EUROPE, "/us/x", Role.HOST))))
                .hasMessageContaining("damaged");
    }
}
