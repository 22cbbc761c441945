package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.trust.Fingerprint;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * What an agent tells a {@link HandshakeProbe} about itself. The probe's question is a list of keys, each as a hash of
 * its id, so an agent that never had them learns nothing.
 *
 * @param address the one that it advertises
 * @param joined whether it is in a cluster, and so can speak for it
 * @param knowsKey whether it accepts, or once accepted, any of the keys that were asked about
 */
public record PeerProfile(Address address, boolean joined, boolean knowsKey) {
    /** As many as fit a hello beside the longest name and chain of certificates. */
    private static final int MAX_KEYS = 8;

    static byte[] question(Collection<Long> keyIds) {
        return new ByteWriter()
                .list(keyIds.stream().limit(MAX_KEYS).toList(), (id, out) -> out.fixed64(hash(id)))
                .toByteArray();
    }

    static boolean asksAboutAny(byte[] question, Stream<Long> keyIds) {
        List<Long> asked = new ByteReader(question).list(ByteReader::fixed64);
        return !asked.isEmpty() && keyIds.map(PeerProfile::hash).anyMatch(asked::contains);
    }

    byte[] encode() {
        ByteWriter out = new ByteWriter().bool(joined).bool(knowsKey);
        address.write(out);
        return out.toByteArray();
    }

    static PeerProfile decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        boolean joined = in.bool();
        boolean knowsKey = in.bool();
        return new PeerProfile(Address.read(in), joined, knowsKey);
    }

    private static long hash(long keyId) {
        return Fingerprint.of(
                        new ByteWriter().text("orrery/known-key").fixed64(keyId).toByteArray())
                .high();
    }
}
