package dev.orrery.agent.internal.log;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ThrottledLogTest {
    private final List<String> lines = new ArrayList<>();
    private long now;
    private final ThrottledLog complaints = new ThrottledLog(() -> now, (message, cause) -> lines.add(message));

    @Test
    void eachKindIsLoggedAtOnce() {
        complaints.add("cannot send", null);
        complaints.add("a listener threw", new IllegalStateException());
        complaints.add("a listener threw", new IllegalStateException());
        complaints.add("the node failed", new OutOfMemoryError());

        assertThat(lines).containsExactly("cannot send", "a listener threw", "a listener threw", "the node failed");
    }

    @Test
    void repeatsAreCountedInOneLineAMinuteEvenIfNoneFollows() {
        for (int i = 0; i < 5; i++) {
            complaints.add("a listener threw", new IllegalStateException("try " + i));
        }
        assertThat(lines).hasSize(1);

        now = complaints.poll();
        complaints.poll();
        assertThat(now).isEqualTo(60_000);
        assertThat(lines).containsExactly("a listener threw", "a listener threw (held back: 4 like this)");

        now = complaints.poll();
        assertThat(complaints.poll()).isEqualTo(Long.MAX_VALUE);
        assertThat(lines).hasSize(2);
    }

    @Test
    void endlessKindsAreBoundedAndStillCounted() {
        for (int i = 0; i < 1_000; i++) {
            complaints.add("fault " + i, null);
        }
        complaints.flush();

        assertThat(lines).hasSize(258).endsWith("fault 999 (held back: 743 like this)");
    }
}
