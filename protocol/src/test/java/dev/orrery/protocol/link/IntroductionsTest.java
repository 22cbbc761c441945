package dev.orrery.protocol.link;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.trust.Identity;
import dev.orrery.protocol.trust.Notary;
import dev.orrery.protocol.trust.Role;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class IntroductionsTest {
    private static final byte[] BINDING = {1};
    private static final Identity ROOT = Identity.newAuthority();
    private static final Identity ROGUE = ROOT.issue("/rogue", Role.HOST);

    private final Introductions honest = as("/honest", ROOT.issue("/honest", Role.HOST));

    private static Introductions as(String name, Identity identity) {
        return new Introductions(name, name.hashCode(), Transport.ZONES, Notary.of(identity));
    }

    private Introductions.Verdict hear(Introductions speaker, byte[] binding) {
        return honest.read(new Crypto.Letter(speaker.own(0).write(BINDING), binding));
    }

    @Test
    void aHostIsKnownByTheNameInItsCertificateAndNoOther() {
        assertThat(((Introductions.Known) hear(as("/rogue", ROGUE), BINDING)).name())
                .isEqualTo("/rogue");
        assertThat(hear(as("/victim", ROGUE), BINDING)).isEqualTo(new Introductions.Unwelcome(Refusal.OTHER_AUTHORITY));
    }

    @Test
    void anIntroductionThatWasOverheardIsWorthlessInAnotherHandshake() {
        assertThat(hear(as("/rogue", ROGUE), new byte[] {2})).isInstanceOf(Introductions.Unwelcome.class);
    }

    @Test
    void bothSidesOfARealHandshakeAgreeOnBindingsThatNoOtherShares() {
        SplittableRandom random = new SplittableRandom(1);
        List<ClusterKey> ring = List.of(ClusterKey.generate(random));
        Crypto crypto = new NoiseCrypto(ring, "test", random);
        Set<String> bindings = new HashSet<>();
        for (int i = 0; i < 2; i++) {
            Crypto.Initiation initiation = crypto.initiate(ring.get(0), binding -> binding);
            Crypto.Greeted greeted = (Crypto.Greeted) crypto.respond(initiation.hello(), ring);
            Crypto.Letter reply = initiation
                    .finish(greeted.accept().apply(binding -> binding).welcome())
                    .letter();
            for (Crypto.Letter letter : List.of(greeted.letter(), reply)) {
                assertThat(letter.payload()).isEqualTo(letter.binding());
                bindings.add(HexFormat.of().formatHex(letter.binding()));
            }
        }
        assertThat(bindings).hasSize(4);
    }
}
