package dev.orrery.sim.rounds;

/** When nodes run their rounds. Whatever the schedule, a simulation's round is one period of one second. */
public enum Schedule {
    /** All at once, each hearing what its neighbours said a round before. */
    SYNCHRONOUS(1),
    /** Each on its own clock, from 0.75 to 1.25 periods after its last round. */
    ASYNCHRONOUS(8),
    /** As asynchronous, and also 1/64 of a period after a neighbour has news, as on agents. */
    REACTIVE(64);

    final int ticksPerRound;

    Schedule(int ticksPerRound) {
        this.ticksPerRound = ticksPerRound;
    }
}
