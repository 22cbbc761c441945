package dev.orrery.base;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SchedulerTest {
    private final Scheduler scheduler = new Scheduler();
    private final List<String> ran = new ArrayList<>();

    @BeforeEach
    void start() {
        scheduler.advanceTo(0);
    }

    @Test
    void tasksRunInTheOrderOfTheirStepsAndThenOnlyWhenWoken() {
        Signal signal = new Signal();
        task(TurnStep.LOG, "log", Time.NEVER);
        task(TurnStep.LIFT, "lift", Time.NEVER).wokenBy(signal);
        assertThat(scheduler.runTurn()).isEqualTo(Time.NEVER);
        scheduler.runTurn();
        signal.fire();
        scheduler.runTurn();
        assertThat(ran).containsExactly("lift", "log", "lift");
    }

    @Test
    void aTaskThatALaterStepWakesMakesTheNextTurnDueAtOnce() {
        Task early = task(TurnStep.LIFT, "lift", Time.NEVER);
        scheduler.task(TurnStep.WATCH, () -> {
            early.wake();
            return Time.NEVER;
        });
        assertThat(scheduler.runTurn()).isZero();
        assertThat(scheduler.runTurn()).isEqualTo(Time.NEVER);
        assertThat(ran).containsExactly("lift", "lift");
    }

    @Test
    void timersRunByTimeAndThenInOrderUnlessCancelled() {
        scheduler.after(20, () -> ran.add("second"));
        scheduler.after(20, () -> scheduler.soon(() -> ran.add("third")));
        scheduler.after(10, () -> ran.add("first"));
        scheduler.after(15, () -> ran.add("never")).cancel();
        assertThat(scheduler.runTurn()).isEqualTo(10);
        scheduler.advanceTo(20);
        assertThat(scheduler.runTurn()).isEqualTo(Time.NEVER);
        assertThat(ran).containsExactly("first", "second", "third");
    }

    @Test
    void aLateTurnIsReportedOnce() {
        List<Long> stalls = new ArrayList<>();
        scheduler.onStall(stalls::add);
        task(TurnStep.GOSSIP, "gossip", 100);
        scheduler.runTurn();
        scheduler.advanceTo(100);
        scheduler.advanceTo(600);
        scheduler.advanceTo(600);
        assertThat(stalls).containsExactly(500L);
    }

    private Task task(TurnStep step, String name, long nextAt) {
        return scheduler.task(step, () -> {
            ran.add(name);
            return nextAt;
        });
    }
}
