package dev.orrery.coordination.polls;

import dev.orrery.protocol.services.Platform;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Newcomers to a barrier that opened some time ago. One may be very late, or the first of a new use. To let it pass
 * would be early in the second case, and to count it toward the next generation would open that early in the first. So it
 * counts only while it waits, until another begins that generation or there are enough here to fill it.
 */
final class Lobby {
    private record Guest(Submission submission, long untilMillis) {}

    private final Platform platform;
    private final Map<PollId, Map<String, Guest>> guests = new HashMap<>(2);

    Lobby(Platform platform) {
        this.platform = platform;
    }

    /** Returns how many now wait. */
    int enter(Submission submission) {
        PollId subject = submission.request().subject();
        String voter = submission.request().ballot().voter();
        Map<String, Guest> waiting = guests.computeIfAbsent(subject, unused -> new LinkedHashMap<>());
        Guest guest = new Guest(submission, platform.now() + 2 * BallotRequest.REPEAT_MILLIS);
        waiting.put(voter, guest);
        platform.at(guest.untilMillis, () -> {
            if (waiting.remove(voter, guest) && waiting.isEmpty()) {
                guests.remove(subject, waiting);
            }
        });
        return waiting.size();
    }

    List<Submission> empty(PollId subject) {
        Map<String, Guest> waiting = guests.remove(subject);
        return waiting == null
                ? List.of()
                : waiting.values().stream().map(Guest::submission).toList();
    }
}
