package dev.orrery.server.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BrowserSessionsTest {
    private long millis = Long.MAX_VALUE - 1000;
    private final BrowserSessions sessions = new BrowserSessions(() -> millis);

    @Test
    void codesAndSessionsExpire() {
        String early = sessions.newCode("token");
        String late = sessions.newCode("token");
        millis += BrowserSessions.CODE_LIFE.toMillis() - 1;
        String session = sessions.redeem(early).orElseThrow();
        millis++;
        assertThat(sessions.redeem(late)).isEmpty();

        assertThat(sessions.sponsorOf(session)).contains("token");
        millis += BrowserSessions.SESSION_LIFE.toMillis();
        assertThat(sessions.sponsorOf(session)).isEmpty();
    }

    @Test
    void aTokenThatAsksForTooManyCodesLosesOnlyItsOwnOldest() {
        String others = sessions.newCode("other");
        List<String> codes = Stream.generate(() -> sessions.newCode("greedy"))
                .limit(BrowserSessions.MAX_HELD + 1)
                .toList();

        assertThat(sessions.redeem(codes.get(0))).isEmpty();
        assertThat(sessions.redeem(codes.get(1))).isPresent();
        assertThat(sessions.redeem(others)).isPresent();
    }
}
