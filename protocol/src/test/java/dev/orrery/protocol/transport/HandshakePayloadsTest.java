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
        return honest.read(new Crypto.PeerPayload(speaker.own(0, null).write(BINDING), binding));
    }

    @Test
    void aHostIsKnownByTheNameInItsCertificateAndNoOther() {
        assertThat(((HandshakePayloads.PeerIdentity) hear(as("/rogue", ROGUE), BINDING)).name())
                .isEqualTo("/rogue");
        assertThat(hear(as("/victim", ROGUE), BINDING))
                .isEqualTo(new HandshakePayloads.Rejected(Refusal.OTHER_AUTHORITY));
    }

    @Test
    void anIntroductionThatWasOverheardIsWorthlessInAnotherHandshake() {
        assertThat(hear(as("/rogue", ROGUE), new byte[] {2})).isInstanceOf(HandshakePayloads.Rejected.class);
    }

    @Test
    void bothSidesOfARealHandshakeAgreeOnBindingsThatNoOtherShares() {
        SplittableRandom random = new SplittableRandom(1);
        List<ClusterKey> ring = List.of(ClusterKey.generate(random));
        Crypto crypto = new NoiseCrypto(ring, "test", random);
        Set<String> bindings = new HashSet<>();
        for (int i = 0; i < 2; i++) {
            Crypto.Initiation initiation = crypto.initiate(ring.get(0), binding -> binding);
            Crypto.AuthenticHello authentic = (Crypto.AuthenticHello) crypto.respond(initiation.hello(), ring);
            Crypto.PeerPayload reply = initiation
                    .finish(authentic.accept().apply(binding -> binding).welcome())
                    .peerPayload();
            for (Crypto.PeerPayload peerPayload : List.of(authentic.peerPayload(), reply)) {
                assertThat(peerPayload.payload()).isEqualTo(peerPayload.binding());
                bindings.add(HexFormat.of().formatHex(peerPayload.binding()));
            }
        }
        assertThat(bindings).hasSize(4);
    }
}
