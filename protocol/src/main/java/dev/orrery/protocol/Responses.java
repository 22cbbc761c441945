package dev.orrery.protocol;

import dev.orrery.protocol.fold.Tally;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.MalformedException;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link Audience} replied.
 *
 * @param replies by host, in the order of their names
 * @param hosts how many hosts the question reached or rightly skipped
 * @param missing hosts or whole zones, believed alive, that may not have got it
 * @param error why nothing is known; null if the question ran
 */
public record Responses(
        NavigableMap<String, byte[]> replies,
        long hosts,
        List<String> missing,
        long failed,
        @Nullable OrreryException error) {

    static Responses refused(OrreryException reason) {
        return new Responses(new TreeMap<>(), 0, List.of(), 0, reason);
    }

    private static Responses refused(OrreryException.Kind kind, String reason) {
        return refused(new OrreryException(kind, reason));
    }

    static Responses of(String place, Tally tally) {
        if (tally.isVacant()) {
            return refused(OrreryException.Kind.NOT_FOUND, "there is no host in " + place);
        }
        if (!tally.error().isEmpty()) {
            return refused(OrreryException.Kind.UNAVAILABLE, tally.error());
        }
        try {
            NavigableMap<String, byte[]> replies = new TreeMap<>();
            for (ByteReader in = new ByteReader(tally.state()); in.remaining() > 0; ) {
                replies.put(in.text(), in.bytes());
            }
            List<String> missing = tally.missing().stream().distinct().sorted().toList();
            return new Responses(replies, tally.hosts(), missing, tally.failed(), null);
        } catch (MalformedException e) {
            return refused(OrreryException.Kind.UNAVAILABLE, "a reply cannot be read: " + e.getMessage());
        }
    }
}
