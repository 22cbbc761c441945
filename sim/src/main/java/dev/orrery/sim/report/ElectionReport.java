package dev.orrery.sim.report;

import dev.orrery.fields.NodeId;
import dev.orrery.sim.elect.Outcome;
import dev.orrery.sim.elect.RoundFigures;
import dev.orrery.sim.topology.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The page about an election: the network coloured by leader, round by round, and leaders against time. */
public final class ElectionReport {
    private static final int MAX_LINKS = 100_000;
    private static final int MAX_RUNS = 200;

    private ElectionReport() {}

    /**
     * @param settings a line on how the experiment was set up
     * @param history of the first of the outcomes
     */
    public static String render(
            String title, String settings, Topology topology, List<Outcome> outcomes, LeaderHistory history) {
        Outcome first = outcomes.get(0);
        int[] nodes = history.nodes();
        NodeLayout layout = NodeLayout.of(topology);
        Map<String, Object> data = new LinkedHashMap<>();
        data.put("title", title);
        data.put("settings", settings);
        data.put("size", topology.size());
        data.put("linkCount", topology.links());
        data.put("components", topology.components());
        data.put("names", history.names());
        data.put("labels", Arrays.stream(nodes).mapToObj(topology::label).toList());
        data.put(
                "x",
                Arrays.stream(nodes).mapToObj(node -> (float) layout.x()[node]).toList());
        data.put(
                "y",
                Arrays.stream(nodes).mapToObj(node -> (float) layout.y()[node]).toList());
        data.put(
                "links",
                nodes.length == topology.size() && topology.links() <= MAX_LINKS ? links(topology) : List.of());
        data.put("frames", changes(history.frames()));
        data.put("skipsRounds", history.skipsRounds());
        data.put("leaders", first.tallies().stream().map(RoundFigures::leaders).toList());
        data.put("wrong", first.tallies().stream().map(RoundFigures::wrong).toList());
        data.put("marks", marks(first));
        data.put("runCount", outcomes.size());
        data.put(
                "runs",
                outcomes.stream().limit(MAX_RUNS).map(ElectionReport::run).toList());
        return Page.render("election", data);
    }

    private static List<Integer> links(Topology topology) {
        return IntStream.range(0, topology.size())
                .flatMap(node -> IntStream.range(topology.firstArc(node), topology.firstArc(node + 1))
                        .map(topology::target)
                        .filter(other -> other > node)
                        .flatMap(other -> IntStream.of(node, other)))
                .boxed()
                .toList();
    }

    /** Each frame as its round, and then pairs of a node and its new value. */
    private static List<List<Integer>> changes(List<LeaderHistory.Frame> frames) {
        return IntStream.range(0, frames.size())
                .mapToObj(index -> {
                    int[] now = frames.get(index).named();
                    IntStream pairs = IntStream.range(0, now.length)
                            .filter(node -> index == 0
                                    || now[node] != frames.get(index - 1).named()[node])
                            .flatMap(node -> IntStream.of(node, now[node]));
                    return IntStream.concat(IntStream.of(frames.get(index).round()), pairs)
                            .boxed()
                            .toList();
                })
                .toList();
    }

    private static List<List<Object>> marks(Outcome outcome) {
        List<List<Object>> marks = new ArrayList<>();
        outcome.events()
                .forEach(each ->
                        marks.add(List.of(each.event().round(), each.event().describe())));
        outcome.recovery().ifPresent(phase -> marks.add(List.of(phase.from(), "leader removed")));
        return marks;
    }

    private static Map<String, Object> run(Outcome outcome) {
        Map<String, Object> run = new LinkedHashMap<>();
        run.put("seed", Long.toString(outcome.seed()));
        run.put("start", phase(outcome.start()));
        outcome.recovery().ifPresent(phase -> run.put("recovery", phase(phase)));
        return run;
    }

    private static Map<String, Object> phase(Outcome.Phase phase) {
        Map<String, Object> fields = new LinkedHashMap<>();
        phase.rounds().ifPresent(rounds -> fields.put("rounds", rounds));
        fields.put("eccentricity", phase.eccentricity());
        fields.put("leaderCount", phase.leaders().size());
        fields.put(
                "leaders", phase.leaders().stream().limit(3).map(NodeId::name).toList());
        return fields;
    }
}
