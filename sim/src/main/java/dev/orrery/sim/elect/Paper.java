package dev.orrery.sim.elect;

import static java.util.Objects.requireNonNull;

import dev.orrery.fields.Election;
import dev.orrery.fields.Feedback;
import dev.orrery.fields.NodeId;
import dev.orrery.sim.rounds.Conditions;
import dev.orrery.sim.rounds.Simulation;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Reruns Figures 4, 5 and 6 of Mo, Beal and Dasgupta (2018), and checks what their text says of each curve. */
public final class Paper {
    /** The paper's own sizes. It does not say how long it ran the geometric graph. */
    public static final Scale FULL = new Scale(500, 10, 1200, 6000);

    private static final String K_LOW = "k = 1.5";
    private static final String K_TWO = "k = 2";
    private static final String HYSTERESIS = "k = 2 / 3";
    private static final String AS_PRINTED = HYSTERESIS + ", as printed";

    public record Scale(int nodes, int runs, int geometricRounds, int lineRounds) {}

    public enum Verdict {
        AGREES,
        PARTLY,
        DIFFERS,
        NOT_IN_PAPER
    }

    public record Finding(Curve curve, String paperSays, Verdict verdict) {}

    /** @param figure such as "4(a)" */
    public record Panel(String figure, String title, List<Finding> findings) {}

    private record Figure(int number, String title, Conditions conditions) {
        Map<String, Election> settings() {
            Map<String, Election> settings = new LinkedHashMap<>();
            settings.put(K_LOW, new Feedback(1.5, 1.5, true));
            settings.put(K_TWO, new Feedback(2, 2, true));
            settings.put(HYSTERESIS, new Feedback(2, 3, true));
            if (number == 4) {
                settings.put(AS_PRINTED, new Feedback(2, 3, false));
            }
            settings.put("wave", Election.wave());
            settings.put("pulse", Election.pulse());
            return settings;
        }
    }

    private static final List<Figure> FIGURES = List.of(
            new Figure(4, "still and exact", Conditions.PERFECT),
            new Figure(5, "link lengths off by up to 50%", Conditions.PERFECT.withNoise(0.5)),
            new Figure(6, "nodes moving up to half a range", Conditions.PERFECT.withMobility(0.5)));

    private final Scale scale;
    private final long seed;
    private final DoubleConsumer progress;
    private final AtomicInteger runsDone = new AtomicInteger();

    private Paper(Scale scale, long seed, DoubleConsumer progress) {
        this.scale = scale;
        this.seed = seed;
        this.progress = progress;
    }

    /** @param progress hears the fraction done, from any thread */
    public static List<Panel> rerun(Scale scale, long seed, DoubleConsumer progress) {
        Paper paper = new Paper(scale, seed, progress);
        return FIGURES.stream().flatMap(paper::panels).toList();
    }

    private Stream<Panel> panels(Figure figure) {
        Map<String, Curve> geometric = curves(figure, false);
        Map<String, Curve> line = curves(figure, true);
        return Stream.of(
                new Panel(
                        figure.number() + "(a)",
                        "Geometric graph, " + figure.title(),
                        geometric.values().stream()
                                .map(curve -> onGeometric(figure, curve, geometric))
                                .toList()),
                new Panel(
                        figure.number() + "(b)",
                        "Line, " + figure.title(),
                        line.values().stream()
                                .map(curve -> onLine(figure, curve, geometric))
                                .toList()));
    }

    private Map<String, Curve> curves(Figure figure, boolean line) {
        Map<String, Curve> curves = new LinkedHashMap<>();
        figure.settings()
                .forEach((setting, election) -> curves.put(
                        setting,
                        Curve.of(
                                setting,
                                LongStream.range(0, scale.runs())
                                        .parallel()
                                        .mapToObj(run -> run(figure, line, election, seed + run))
                                        .toList())));
        return curves;
    }

    private List<RoundFigures> run(Figure figure, boolean line, Election election, long runSeed) {
        Topology topology = line
                ? Topologies.line(scale.nodes())
                : Topologies.geometric(scale.nodes(), Topologies.DEFAULT_RANGE, runSeed);
        double[] priorities = (line ? Priorities.RANDOM : Priorities.ID).assign(topology, runSeed);
        Simulation<NodeId> simulation =
                new Experiment(topology, election).under(figure.conditions()).simulation(priorities, runSeed);
        Referee referee = new Referee(simulation, priorities);
        int rounds = line ? scale.lineRounds() : scale.geometricRounds();
        List<RoundFigures> tallies = new ArrayList<>();
        boolean atRest = false;
        while (tallies.size() <= rounds && !atRest) {
            simulation.step();
            atRest = simulation.isAtRest();
            tallies.add(referee.tally());
        }
        tallies.addAll(Collections.nCopies(rounds + 1 - tallies.size(), referee.tally()));
        double allRuns = 2.0
                * scale.runs()
                * FIGURES.stream().mapToInt(each -> each.settings().size()).sum();
        progress.accept(runsDone.incrementAndGet() / allRuns);
        return tallies;
    }

    private static Finding onGeometric(Figure figure, Curve curve, Map<String, Curve> all) {
        boolean still = figure.number() == 4;
        return switch (curve.setting()) {
            case K_LOW ->
                still
                        ? new Finding(curve, "1.6 leaders on average", nearly(curve.finalLeaders(), 1.6))
                        : new Finding(
                                curve,
                                "The number of leaders keeps oscillating",
                                curve.keepsChanging() ? Verdict.AGREES : Verdict.DIFFERS);
            case K_TWO, AS_PRINTED -> new Finding(curve, "One leader", allSettle(curve));
            case HYSTERESIS -> {
                Curve plain = requireNonNull(all.get(K_TWO));
                boolean sooner = curve.medianSettledRound().orElse(Integer.MAX_VALUE)
                        < plain.medianSettledRound().orElse(Integer.MAX_VALUE);
                Verdict verdict = allSettle(curve);
                yield still
                        ? new Finding(
                                curve,
                                "One leader, sooner than with k = 2",
                                verdict == Verdict.AGREES && !sooner ? Verdict.PARTLY : verdict)
                        : new Finding(curve, "One leader", verdict);
            }
            default -> new Finding(curve, "", Verdict.NOT_IN_PAPER);
        };
    }

    private Finding onLine(Figure figure, Curve curve, Map<String, Curve> geometric) {
        if (!curve.setting().startsWith("k")) {
            return new Finding(curve, "", Verdict.NOT_IN_PAPER);
        }
        if (figure.number() == 4) {
            return new Finding(curve, "One leader in the end", allSettle(curve));
        }
        int rounds = scale.geometricRounds();
        boolean worse = curve.meanLeadersUpTo(rounds)
                > requireNonNull(geometric.get(curve.setting())).meanLeadersUpTo(rounds);
        return new Finding(
                curve, "Suppresses leaders worse than the geometric graph", worse ? Verdict.AGREES : Verdict.DIFFERS);
    }

    private static Verdict allSettle(Curve curve) {
        int settled = curve.settledRounds().size();
        return settled == curve.runs()
                ? Verdict.AGREES
                : 2 * settled >= curve.runs() ? Verdict.PARTLY : Verdict.DIFFERS;
    }

    /** A mean of ten small counts is uncertain by about half a leader. */
    private static Verdict nearly(double measured, double printed) {
        return measured > 1 && Math.abs(measured - printed) <= 0.5 ? Verdict.AGREES : Verdict.DIFFERS;
    }
}
