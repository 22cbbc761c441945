package dev.orrery.server.dashboard;

import dev.orrery.base.ExpiringMap;
import dev.orrery.server.access.ApiTokens;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Single-use sign-in codes, and the sessions that browsers exchange them for. Each acts on behalf of its sponsor: the
 * API token that asked for the code, which the browser never sees. They are looked up by digest, so a look-up's timing
 * reveals nothing about them.
 */
public final class BrowserSessions {
    public static final Duration CODE_LIFE = Duration.ofMinutes(5);
    static final Duration SESSION_LIFE = Duration.ofHours(12);

    /**
     * The most codes, and the most sessions, for each sponsor. The limit is per sponsor so that one token cannot evict
     * another's.
     */
    static final int MAX_HELD = 64;

    private record Grant(String digest, String sponsor) {}

    private final ExpiringMap<String, Grant> codes;
    private final ExpiringMap<String, Grant> sessions;

    public BrowserSessions(LongSupplier clockMillis) {
        codes = new ExpiringMap<>(clockMillis, CODE_LIFE.toMillis(), Integer.MAX_VALUE);
        sessions = new ExpiringMap<>(clockMillis, SESSION_LIFE.toMillis(), Integer.MAX_VALUE);
    }

    public synchronized String newCode(String sponsor) {
        return grant(codes, sponsor);
    }

    /** Trades a valid code for a new session's token. The code cannot be used again. */
    public synchronized Optional<String> redeem(String code) {
        String digest = ApiTokens.digest(code);
        Optional<Grant> found = Optional.ofNullable(codes.get(digest));
        codes.remove(digest);
        return found.map(grant -> grant(sessions, grant.sponsor()));
    }

    public synchronized Optional<String> sponsorOf(String session) {
        return Optional.ofNullable(sessions.get(ApiTokens.digest(session))).map(Grant::sponsor);
    }

    public synchronized void end(String session) {
        sessions.remove(ApiTokens.digest(session));
    }

    private static String grant(ExpiringMap<String, Grant> held, String sponsor) {
        List<Grant> ofSponsor = held.values().stream()
                .filter(grant -> grant.sponsor().equals(sponsor))
                .toList();
        if (ofSponsor.size() >= MAX_HELD) {
            held.remove(ofSponsor.get(0).digest());
        }
        String secret = ApiTokens.generate();
        String digest = ApiTokens.digest(secret);
        held.put(digest, new Grant(digest, sponsor));
        return secret;
    }
}
