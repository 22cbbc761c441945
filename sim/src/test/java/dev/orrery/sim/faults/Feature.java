package dev.orrery.sim.faults;

import java.util.function.Function;

/** What a fault run can exercise, besides the answers that every run checks. */
enum Feature {
    QUERIES(QueryWorkload::new),
    INVARIANTS(InvariantWorkload::new),
    KEYS(KeyWorkload::new),
    /** Only under an authority. */
    REVOCATIONS(RevocationWorkload::new),
    BALLOTS(BallotWorkload::new),
    BARRIERS(BarrierWorkload::new),
    CALLS(CallWorkload::new),
    MESSAGES(MessageWorkload::new),
    ELECTIONS(ElectionWorkload::new),
    LOCKS(LockWorkload::new),
    LARGE_ROWS(LargeRowWorkload::new),
    LARGE_ANSWERS(LargeAnswerWorkload::new);

    @SuppressWarnings("ImmutableEnumChecker") // Each is a constructor.
    private final Function<RunContext, Workload> factory;

    Feature(Function<RunContext, Workload> factory) {
        this.factory = factory;
    }

    Workload workload(RunContext context) {
        return factory.apply(context);
    }
}
