package dev.orrery.protocol.services;

import dev.orrery.api.Coverage;
import dev.orrery.api.Covered;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.overlay.Reply;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link Audience} replied.
 *
 * @param replies by host, in the order of their names
 * @param error why nothing is known; null if the question ran
 */
public record Responses(
        NavigableMap<String, byte[]> replies,
        Coverage coverage,
        @Nullable OrreryException error) implements Covered {

    static Responses refused(OrreryException reason) {
        return new Responses(new TreeMap<>(), Coverage.NONE, reason);
    }

    private static Responses refused(OrreryException.Kind kind, String reason) {
        return refused(new OrreryException(kind, reason));
    }

    static Responses of(String place, Reply reply) {
        if (reply.isVacant()) {
            return refused(OrreryException.Kind.NOT_FOUND, "there is no host in " + place);
        }
        if (!reply.error().isEmpty()) {
            return refused(OrreryException.Kind.UNAVAILABLE, reply.error());
        }
        try {
            NavigableMap<String, byte[]> replies = new TreeMap<>();
            for (ByteReader in = new ByteReader(reply.state()); in.remaining() > 0; ) {
                replies.put(in.text(), in.bytes());
            }

            return new Responses(replies, reply.coverage(), null);
        } catch (MalformedException e) {
            return refused(OrreryException.Kind.UNAVAILABLE, "a reply cannot be read: " + e.getMessage());
        }
    }
}
