package dev.orrery.protocol.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/** The expected bytes are what dissononce 0.34.3, another implementation of Noise, computes from the same inputs. */
class NoiseHandshakeTest {
    private static final HexFormat HEX = HexFormat.of();

    private static NoiseHandshake side(int sharedKey, int privateKey) {
        return new NoiseHandshake(new Primitives(), bytes("prologue"), filled(sharedKey), filled(privateKey));
    }

    @Test
    void everyMessageEqualsAnotherImplementations() {
        NoiseHandshake initiator = side(7, 1);
        NoiseHandshake responder = side(7, 2);
        byte[] first = initiator.writeFirst(binding -> bytes("hello"));
        assertThat(HEX.formatHex(first))
                .isEqualTo("a4e09292b651c278b9772c569f5fa9bb13d906b46ab68c9df9dc2b4409f8a209"
                        + "6aae84a3f58b81e366b95a416dbafecf5e2c1ee99f");
        assertThat(responder.readFirst(first).payload()).isEqualTo(bytes("hello"));
        byte[] second = responder.writeSecond(binding -> bytes("welcome"));
        assertThat(HEX.formatHex(second))
                .isEqualTo("ce8d3ad1ccb633ec7b70c17814a5c76ecd029685050d344745ba05870e587d59"
                        + "232bdb36476a15d3c5ff61ae4183914f7d4dd3ad4d468a");
        assertThat(initiator.readSecond(second).payload()).isEqualTo(bytes("welcome"));
        assertThat(seal(initiator.split(true), 0, "one")).isEqualTo("0906d0e6dd0515d9e61b0f8fb2377dad598ab5");
        assertThat(seal(initiator.split(true), 1, "two")).isEqualTo("e667bab7cfe6d1d1a1ebbd38318b8d7b012c1e");
        assertThat(seal(responder.split(false), 0, "back")).isEqualTo("821981449563fa800a289d5b4119fe991ace5c77");
    }

    @Test
    void anotherKeyCannotReadTheFirstMessage() {
        assertThat(side(8, 2).readFirst(side(7, 1).writeFirst(binding -> bytes("hello"))))
                .isNull();
    }

    @Test
    void aForgedSecondMessageDoesNotSpoilTheRealOne() {
        NoiseHandshake initiator = side(7, 1);
        NoiseHandshake responder = side(7, 2);
        responder.readFirst(initiator.writeFirst(binding -> bytes("hello")));
        byte[] second = responder.writeSecond(binding -> bytes("welcome"));
        byte[] forged = second.clone();
        forged[3]++;
        assertThat(initiator.readSecond(forged)).isNull();
        assertThat(initiator.readSecond(second).payload()).isEqualTo(bytes("welcome"));
    }

    private static String seal(Crypto.Keys keys, long counter, String text) {
        byte[] packet = new byte[text.length() + Crypto.TAG_BYTES];
        keys.seal(counter, bytes(text), packet, 0);
        return HEX.formatHex(packet);
    }

    private static byte[] filled(int value) {
        byte[] key = new byte[32];
        Arrays.fill(key, (byte) value);
        return key;
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
