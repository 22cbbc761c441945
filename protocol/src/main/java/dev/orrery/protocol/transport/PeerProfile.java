package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.trust.Fingerprint;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * What an agent tells a {@link HandshakeProbe} of itself. The probe asks about a list of keys and catalog entries, each as
 * a hash of its id, so an agent that never had them learns nothing.
 *
 * @param address the one that it advertises
 * @param joined whether it is in a cluster, and so can speak for it
 * @param knowsAny whether it has one of the entries that were asked about, or accepts or once accepted one of the keys
 * @param hasCatalog whether its catalog has any entry
 */
public record PeerProfile(Address address, boolean joined, boolean knowsAny, boolean hasCatalog) {
    /** As many as fit a hello beside the longest name and chain of certificates. */
    private static final int MAX_IDS = 8;

    static byte[] question(Collection<Long> ids) {
        return new ByteWriter()
                .list(ids.stream().limit(MAX_IDS).toList(), (id, out) -> out.fixed64(hash(id)))
                .toByteArray();
    }

    static boolean asksAboutAny(byte[] question, Stream<Long> ids) {
        List<Long> asked = new ByteReader(question).list(ByteReader::fixed64);
        return !asked.isEmpty() && ids.map(PeerProfile::hash).anyMatch(asked::contains);
    }

    byte[] encode() {
        ByteWriter out = new ByteWriter().bool(joined).bool(knowsAny).bool(hasCatalog);
        address.write(out);
        return out.toByteArray();
    }

    static PeerProfile decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        boolean joined = in.bool();
        boolean knowsAny = in.bool();
        boolean hasCatalog = in.bool();
        return new PeerProfile(Address.read(in), joined, knowsAny, hasCatalog);
    }

    private static long hash(long id) {
        return Fingerprint.of(
                        new ByteWriter().text("orrery/known-key").fixed64(id).toByteArray())
                .high();
    }
}
