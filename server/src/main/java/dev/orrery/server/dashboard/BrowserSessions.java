package dev.orrery.server.dashboard;

import dev.orrery.server.access.ApiTokens;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Single-use codes, and the sessions that browsers trade them for. Each stands for the API token that asked for the code,
 * its sponsor, which no browser sees. They are looked up by digest, so the time of a look-up says nothing about them.
 */
public final class BrowserSessions {
    public static final Duration CODE_LIFE = Duration.ofMinutes(5);
    static final Duration SESSION_LIFE = Duration.ofHours(12);

    /** Of each kind, for each sponsor, so that no token can push out another's. */
    static final int MAX_HELD = 64;

    private record Grant(String sponsor, long endNanos) {}

    private final LongSupplier nanoTime;
    private final Map<String, Grant> codes = new LinkedHashMap<>();
    private final Map<String, Grant> sessions = new LinkedHashMap<>();

    public BrowserSessions(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    public synchronized String newCode(String sponsor) {
        return grant(codes, sponsor, CODE_LIFE);
    }

    /** A new session's token, if the code is good. It is then spent. */
    public synchronized Optional<String> redeem(String code) {
        return Optional.ofNullable(codes.remove(ApiTokens.digest(code)))
                .filter(this::isCurrent)
                .map(grant -> grant(sessions, grant.sponsor(), SESSION_LIFE));
    }

    public synchronized Optional<String> sponsorOf(String session) {
        return Optional.ofNullable(sessions.get(ApiTokens.digest(session)))
                .filter(this::isCurrent)
                .map(Grant::sponsor);
    }

    public synchronized void end(String session) {
        sessions.remove(ApiTokens.digest(session));
    }

    private String grant(Map<String, Grant> held, String sponsor, Duration life) {
        held.values().removeIf(grant -> !isCurrent(grant));
        var ofSponsor = held.entrySet().stream()
                .filter(entry -> entry.getValue().sponsor().equals(sponsor))
                .toList();
        if (ofSponsor.size() >= MAX_HELD) {
            held.remove(ofSponsor.get(0).getKey());
        }
        String secret = ApiTokens.generate();
        held.put(ApiTokens.digest(secret), new Grant(sponsor, nanoTime.getAsLong() + life.toNanos()));
        return secret;
    }

    private boolean isCurrent(Grant grant) {
        return grant.endNanos() - nanoTime.getAsLong() > 0;
    }
}
