package dev.orrery.protocol.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Role;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.protocol.trust.Signer;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class HandshakePayloadsTest {
    private static final byte[] BINDING = {1};
    private static final Identity ROOT = Identity.newAuthority();
    private static final Identity ROGUE = ROOT.issue("/rogue", Role.HOST);

    private final HandshakePayloads honest = as("/honest", ROOT.issue("/honest", Role.HOST));

    private static HandshakePayloads as(String name, Identity identity) {
        return new HandshakePayloads(name, name.hashCode(), Transport.ZONES, Signer.of(identity));
    }

    private HandshakePayloads.Verdict hear(HandshakePayloads speaker, byte[] binding) {
        return honest.read(new Crypto.Letter(speaker.own(0).write(BINDING), binding));
    }

    @Test
    void aHostIsKnownByTheNameInItsCertificateAndNoOther() {
        assertThat(((HandshakePayloads.Known) hear(as("/rogue", ROGUE), BINDING)).name())
                .isEqualTo("/rogue");
        assertThat(hear(as("/victim", ROGUE), BINDING))
                .isEqualTo(new HandshakePayloads.Unwelcome(Refusal.OTHER_AUTHORITY));
    }

    @Test
    void anIntroductionThatWasOverheardIsWorthlessInAnotherHandshake() {
        assertThat(hear(as("/rogue", ROGUE), new byte[] {2})).isInstanceOf(HandshakePayloads.Unwelcome.class);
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
