package dev.orrery.bench.cluster;

import java.util.Map;
import java.util.function.Function;

/** What can be measured, in the order in which it runs. Churn is the last on a loopback, since a backlog may outlast it. */
enum Scenario {
    IDLE(Trials::idle, true),
    CHANGE(Trials::change, false),
    QUERY(Trials::query, false),
    PAUSE(Trials::pause, true),
    STOP(Trials::stop, true),
    CUT(Trials::cut, true),
    LOSS(Trials::loss, true),
    CHURN(Trials::churn, false),

    // These are for ThreeSites.
    QUIET(Trials::quiet, true),
    FAR_CHANGE(Trials::farChange, false),
    FAR_QUERY(Trials::farQuery, false);

    @SuppressWarnings("ImmutableEnumChecker") // A method reference.
    private final Function<Trials, Map<Figure, Double>> trial;

    /** Whether it mostly waits on timers, so that all the clusters can run it at once. */
    final boolean light;

    Scenario(Function<Trials, Map<Figure, Double>> trial, boolean light) {
        this.trial = trial;
        this.light = light;
    }

    Map<Figure, Double> run(Trials trials) {
        return trial.apply(trials);
    }
}
