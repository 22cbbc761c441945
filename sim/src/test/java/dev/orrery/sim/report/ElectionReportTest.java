package dev.orrery.sim.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.orrery.fields.Election;
import dev.orrery.sim.elect.Experiment;
import dev.orrery.sim.elect.Outcome;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import dev.orrery.sim.topology.TopologyBuilder;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.jr.ob.JSON;

class ElectionReportTest {
    private static String page(Topology topology, String title) {
        LeaderHistory history = new LeaderHistory(topology);
        Outcome outcome =
                new Experiment(topology, Election.pulse()).killLeader().run(1, history);
        return ElectionReport.render(title, title, topology, List.of(outcome), history);
    }

    private static Map<String, Object> data(String page) {
        int start = page.indexOf('>', page.indexOf("<script id=\"data\"")) + 1;
        return JSON.std.mapFrom(page.substring(start, page.indexOf("</script>", start)));
    }

    @Test
    void hostileNamesStayData() {
        String hostile = "</script><img src=x onerror=alert(1)><!-- %s \\ \"";
        String page = page(Topology.builder().link(hostile, "b", 1).build(), hostile);
        assertThat(page).doesNotContain("<img", "innerHTML", "<link", "<script src");
        assertThat(data(page)).containsEntry("title", hostile).containsEntry("names", List.of(hostile, "b"));
    }

    @Test
    void framesHoldWhatChangedInEachRound() {
        List<?> frames = (List<?>) data(page(Topologies.line(3), "line")).get("frames");
        assertThat(frames.subList(0, 3))
                .isEqualTo(List.of(List.of(0, 0, 0, 1, 3, 2, 5), List.of(1, 1, 0, 2, 3), List.of(2, 2, 0)));
    }

    @Test
    void aLongFilmIsThinnedButEndsOnTheLastChange() {
        Topology topology = Topologies.line(1500);
        LeaderHistory history = new LeaderHistory(topology);
        new Experiment(topology, Election.pulse()).holdRounds(1).run(1, history);
        assertThat(history.skipsRounds()).isTrue();
        assertThat(history.frames())
                .hasSizeLessThan(1000)
                .last()
                .extracting(LeaderHistory.Frame::round)
                .isEqualTo(1499);
    }

    @Test
    void aNetworkWithoutPlacesIsDrawnByItsHops() {
        TopologyBuilder chain = Topology.builder();
        IntStream.range(0, 10).forEach(node -> chain.link("n" + node, "n" + (node + 1), 1));
        NodeLayout layout = NodeLayout.of(chain.build());
        assertThat(Math.abs(layout.x()[0] - layout.x()[10])).isCloseTo(10, within(0.5));
    }
}
