package dev.orrery.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class ResignationTest {
    private final Agent agent = Agent.builder().name("/a").start();
    private final NamedElection election = agent.coordinator().election("e");
    private final List<Boolean> heard = new CopyOnWriteArrayList<>();

    @AfterEach
    void close() {
        agent.close();
    }

    private Subscription lead() {
        Subscription candidacy = election.stand(1, now -> heard.add(now.leading()));
        await().until(() -> heard.contains(true));
        heard.clear();
        return candidacy;
    }

    private void assertResignedOnce() {
        await().until(() -> !heard.isEmpty());
        agent.close();
        assertThat(heard).containsExactly(false);
    }

    @Test
    void aLeaderThatClosesItsCandidacyHearsThatItHasStopped() {
        Subscription candidacy = lead();
        candidacy.close();
        candidacy.close();
        assertResignedOnce();
    }

    @Test
    void soDoesOneWhoseAgentCloses() {
        lead();
        agent.close();
        assertResignedOnce();
    }

    @Test
    void soDoesOneThatClosesItFromItsListener() {
        CompletableFuture<Subscription> candidacy = new CompletableFuture<>();
        AtomicBoolean hasLed = new AtomicBoolean();
        candidacy.complete(election.stand(1, now -> {
            if (now.leading()) {
                hasLed.set(true);
                candidacy.join().close();
            } else if (hasLed.get()) {
                heard.add(false);
            }
        }));
        assertResignedOnce();
    }
}
