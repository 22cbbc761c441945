package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.storage.KeyFiles;
import dev.orrery.api.KeyReport;
import dev.orrery.api.OrreryException;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.trust.Fingerprint;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The cluster's keys and revocations. Any thread may call any method. A change of keys returns once every host has stored
 * it, or after a few seconds with those that lag; under an authority it needs an admin's agent.
 */
public final class AgentTrust {
    private final EventLoop loop;

    AgentTrust(EventLoop loop) {
        this.loop = loop;
    }

    /** The one key in a file. */
    public static String keyIn(Path file) {
        return only(KeyFiles.read(file), "the key file " + file).encode();
    }

    /** A key's id, which is safe to show. */
    public static String idOf(String key) {
        return ClusterKey.label(parse(key).id());
    }

    /** Asks every host which keys it has. */
    public KeyReport keys() {
        return loop.ask(node -> node.trust().keys());
    }

    /** Makes every host accept a key from {@link Agent#newKey}. */
    public KeyReport installKey(String key) {
        ClusterKey parsed = parse(key);
        return loop.ask(node -> node.trust().installKey(parsed));
    }

    /** Makes every host encrypt with an installed key. */
    public KeyReport useKey(String id) {
        long parsed = parseId(id);
        return loop.ask(node -> node.trust().useKey(parsed));
    }

    /** Makes every host refuse a key for good. Unless forced, it fails while any host might be shut out by that. */
    public KeyReport removeKey(String id, boolean force) {
        long parsed = parseId(id);
        return loop.ask(node -> node.trust().removeKey(parsed, force));
    }

    /** Shuts out a certificate's holder, or for an authority's, all that it issued. What they installed so far stays. */
    public void revoke(Authority authority, IssuedCertificate certificate) {
        spread(authority.revocation(certificate, signedUnder(certificate.fingerprint())));
    }

    /**
     * The first half of {@link #revoke}, for an authority on another machine. It returns the ids of the entries that
     * were signed under the certificate, which the revocation keeps valid.
     */
    public List<String> signedUnder(String certificate) {
        Fingerprint parsed = fingerprint(certificate);
        return loop.ask(node -> node.trust().signedUnder(parsed)).stream()
                .map(Fingerprint::toString)
                .toList();
    }

    /** The second half: it takes what {@link Authority#revocation} made, and returns once two agents have stored it. */
    public void spread(String revocation) {
        Entry entry;
        try {
            entry = Entry.decode(Base64.getDecoder().decode(revocation));
        } catch (IllegalArgumentException | MalformedException e) {
            throw new OrreryException(BAD_INPUT, "that is not a revocation: make one with `orrery ca revoke`");
        }
        loop.ask(node -> node.trust().revoke(entry));
    }

    /** The names in the revoked certificates, by those certificates' fingerprints. */
    public Map<String, String> revoked() {
        Map<String, String> names = new LinkedHashMap<>();
        loop.read(node -> node.trust().revoked())
                .forEach((fingerprint, name) -> names.put(fingerprint.toString(), name));
        return Collections.unmodifiableMap(names);
    }

    static Fingerprint fingerprint(String text) {
        try {
            return Fingerprint.parse(text);
        } catch (IllegalArgumentException e) {
            throw new OrreryException(BAD_INPUT, String.valueOf(e.getMessage()));
        }
    }

    private static ClusterKey parse(String key) {
        return only(KeyFiles.parse(key, "the key"), "the key's text");
    }

    private static ClusterKey only(List<ClusterKey> keys, String source) {
        if (keys.size() > 1) {
            throw new OrreryException(BAD_INPUT, source + " holds " + keys.size() + " keys; give one at a time");
        }
        return keys.get(0);
    }

    private static long parseId(String id) {
        if (!ClusterKey.isLabel(id)) {
            throw new OrreryException(BAD_INPUT, "a key's id is 16 hex digits, as `orrery keys list` shows them");
        }
        return HexFormat.fromHexDigitsToLong(id);
    }
}
