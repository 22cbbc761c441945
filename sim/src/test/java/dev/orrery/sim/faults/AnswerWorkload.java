package dev.orrery.sim.faults;

import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.queries.Watcher;
import dev.orrery.protocol.testing.FleetChecks;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.List;

/**
 * Asks for every host's name, both by one-off queries and by a standing query that hosts watch. No answer may count
 * a host twice, and {@link Accounting} holds each to say what it lacks.
 */
final class AnswerWorkload implements Workload {
    static final String ROLL = "roll";
    static final String ROLL_SQL = "SELECT list(name) FROM hosts";

    private static final Query NAMES = Query.compile("SELECT name FROM hosts", Limits.ONE_OFF);

    private final RunContext context;
    private final Accounting accounting;
    private boolean corrupted;

    AnswerWorkload(RunContext context) {
        this.context = context;
        this.accounting = new Accounting(context.cluster);
    }

    @Override
    public void disturbed() {
        observe();
    }

    @Override
    public void observe() {
        accounting.observe();
        context.cluster.hosts().stream()
                .filter(host -> host.diskError() != null)
                .forEach(accounting::diskFailed);
    }

    @Override
    public void corrupted() {
        corrupted = true;
        accounting.corrupted();
    }

    @Override
    public void begin() {
        context.fleet.install(context.fleet.host(0), ROLL, ROLL_SQL);
    }

    @Override
    public void started(SimulatedHost host) {
        if (context.isWatched(host)) {
            host.peek().services().membership().onChange(new RollCall(host)::resume);
        }
    }

    @Override
    public void leaving(SimulatedHost host) {
        accounting.left(host);
    }

    @Override
    public void wiped(SimulatedHost host) {
        accounting.wiped(host);
    }

    @Override
    public void act(SimulatedHost host) {
        Accounting.Check check = accounting.begin(host);
        context.submit(host, "list the hosts", host.node().query(NAMES, "/"), reading -> {
            Answer answer = reading.answer();
            List<String> names = firstColumn(answer);
            FleetChecks.checkCountsOnce(names, answer);
            context.counts.count(Check.ONE_OFF_ACCOUNTS, check.verify(names, answer));
        });
    }

    @Override
    public void verify(List<SimulatedHost> group) {
        Answer answer = context.cluster
                .await(context.any(group).node().query(NAMES, "/"))
                .answer();
        FleetChecks.checkCountsOnce(firstColumn(answer), answer);
        context.counts.count(Check.FAILED_IS_TRUE, accounting.verifyAtRest(group, answer));
    }

    private static List<String> firstColumn(Answer answer) {
        return answer.rows().stream().map(row -> row.get(0).display()).toList();
    }

    /** Watches the roll for the whole of one run of a host, whenever the host can answer it. */
    private final class RollCall implements Watcher {
        private final SimulatedHost host;
        private final Node node;
        private boolean watching;

        RollCall(SimulatedHost host) {
            this.host = host;
            this.node = host.peek();
        }

        void resume() {
            if (!watching
                    && node.joined()
                    && node.queries().stream().anyMatch(query -> query.name().equals(ROLL))) {
                watching = true;
                node.watch(ROLL, "/", this);
            }
        }

        @Override
        public void changed(Reading reading) {
            context.guard(() -> context.counts.count(Check.STANDING_ACCOUNTS, !corrupted && check(reading.answer())));
        }

        @Override
        public void ended(OrreryException reason) {
            watching = false;
        }

        private boolean check(Answer answer) {
            List<?> cell = answer.rows().get(0).get(0).toJava() instanceof List<?> list ? list : List.of();
            List<String> names = cell.stream().map(String.class::cast).toList();
            FleetChecks.checkCountsOnce(names, answer);
            return accounting.verifyStanding(host, names, answer);
        }
    }
}
