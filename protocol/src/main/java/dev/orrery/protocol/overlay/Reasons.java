package dev.orrery.protocol.overlay;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.List;
import java.util.stream.Stream;

/**
 * Why hosts are missing from an answer: a sentence for each, which becomes a warning. Only the first few in alphabetical
 * order travel, so the result is the same in any order of merging.
 */
public final class Reasons {
    private static final int MAX_REASONS = 8;
    private static final int MAX_CHARS = 600;

    private Reasons() {}

    /** A refusal for lack of memory already names its host. */
    public static String of(String host, RuntimeException cause) {
        String reason = cause instanceof OrreryException
                ? String.valueOf(cause.getMessage())
                : host + " cannot run this: " + cause.getMessage();
        return shortened(reason);
    }

    public static List<String> merge(List<String> some, List<String> others) {
        if (some.isEmpty() || others.isEmpty()) {
            return some.isEmpty() ? others : some;
        }
        return Stream.concat(some.stream(), others.stream())
                .distinct()
                .sorted()
                .limit(MAX_REASONS)
                .toList();
    }

    static void write(List<String> reasons, ByteWriter out) {
        out.list(reasons, (reason, to) -> to.text(reason));
    }

    static List<String> read(ByteReader in) {
        List<String> reasons = in.list(ByteReader::text);
        return reasons.isEmpty()
                ? List.of()
                : reasons.stream().limit(MAX_REASONS).map(Reasons::shortened).toList();
    }

    /** Takes no bytes if no host is missing. */
    static void writeIfAny(List<String> missing, List<String> reasons, ByteWriter out) {
        if (!missing.isEmpty()) {
            write(reasons, out);
        }
    }

    static List<String> readIfAny(List<String> missing, ByteReader in) {
        return missing.isEmpty() ? List.of() : read(in);
    }

    static String shortened(String reason) {
        return reason.length() <= MAX_CHARS ? reason : reason.substring(0, MAX_CHARS);
    }
}
