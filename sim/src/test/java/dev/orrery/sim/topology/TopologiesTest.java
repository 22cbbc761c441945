package dev.orrery.sim.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TopologiesTest {
    private static final OptionalDouble NO_RADIUS = OptionalDouble.empty();

    @TempDir
    Path folder;

    private Topology read(String text, OptionalDouble radius) throws IOException {
        return Topologies.read(Files.writeString(folder.resolve("network"), text), radius);
    }

    /** Each link once, as "a-b=length". */
    private static List<String> links(Topology topology) {
        List<String> links = new ArrayList<>();
        for (int node = 0; node < topology.size(); node++) {
            for (int arc = topology.firstArc(node); arc < topology.firstArc(node + 1); arc++) {
                if (topology.id(node).compareTo(topology.id(topology.target(arc))) < 0) {
                    links.add(topology.id(node) + "-" + topology.id(topology.target(arc)) + "=" + topology.length(arc));
                }
            }
        }
        return links;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "source,target,weight\n1.0,2.0,2.5\n2.0,10.0,1.0\n",
                "1 2 2.5\n2 10\n10 10\n2 1 7\n",
                "\uFEFF# a comment\r\n1\t2\t2.5\r\n\r\n2\t10\r\n",
                "My network\n1  2  2,5\n2  10  1\n10 2 1\n",
                "Links of the mesh;;\n;;\nWeight;Target;Source\n2,5;2;1\n1;10;2\n",
                "from,to,colour,cost\n\"1\", \"2\",red,2.5\n2,10,\"dark, blue\",\n",
                "1 2 {'colour': 'red', 'weight': 2.5}\n2 10 {}\n",
                "Creator \"x\"\ngraph [ # note\n node [ id 1 label \"a ] b\" ] node [ id 2 graphics [ x 1 y 2 ] ] node [ id 10 ]\n"
                        + "edge [ source 1 target 2 weight 2.5 ] edge [ source 10 target 2 id \"e1\" ] ]",
                "<graphml><key id='w' for='edge' attr.name='weight'><default>1</default></key><graph><edge source='1' target='2'>"
                        + "<data key='w'>2.5</data></edge><node id='1'/><node id='2'/><node id='10'/><edge source='2' target='10'/></graph></graphml>",
                "{\"links\": [{\"source\": 1, \"target\": \"2\", \"cost\": 2.5}, {\"source\": 2, \"target\": 10, \"properties\": {\"cost\": 9}}],"
                        + " \"type\": \"NetworkGraph\", \"nodes\": [{\"id\": 1}, {\"id\": 2, \"local_addresses\": [\"x\"]}, {\"id\": \"10\"}]}"
            })
    void everyFormatGivesTheSameNetwork(String text) throws IOException {
        Topology topology = read(text, NO_RADIUS);
        assertThat(links(topology)).containsExactlyInAnyOrder("1-2=2.5", "2-10=1.0");
        assertThat(topology.size()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "1 0 0\n2 1.5 2\n3 9 9\n",
                "moteid x_location y_location\n1 0 0\n2 1.5 2\n3 9 9\n",
                "0,0\n1.5,2\n9,9\n",
                "Survey\nY (m);Name;X (m)\n0;1;0\n2;2;1,5\n9;3;9\n",
                "id,x,y,z\n1,0,0,0\n2,0,1.5,2\n3,0,0,9\n"
            })
    void positionsAreLinkedWithinTheRadius(String text) throws IOException {
        Topology topology = read(text, OptionalDouble.of(2.5));
        assertThat(links(topology)).containsExactly("1-2=2.5");
        assertThat(topology.components()).isEqualTo(2);
    }

    @Test
    void degreesAreMeasuredInKilometresEvenAcrossTheDateLine() throws IOException {
        Topology topology = read("name,lat,lon\na,0,179.5\nb,0,-179.5\nc,0,178\n", OptionalDouble.of(120));
        assertThat(topology.links()).isOne();
        assertThat(topology.length(0)).isCloseTo(111.2, within(0.1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        1 2~3~4 5                                             | line 2: a link needs two nodes
        1 2~~2 3 fast                                         | line 3: a link's length must be a number above zero
        1 2 0                                                 | line 1: a link's length must be a number above zero
        1 2~2 3 4 5                                           | line 2: this line has 4 values
        a;b;1~b;c;1,250                                       | line 2: the comma in 1,250
        a,b~"b,c~c,d                                          | line 2:
        id x y~1 2 3                                          | --radius
        1 0.5 2~2 1.5 3                                       | --radius
        ~                                                     | no nodes
        graph [~node [ id 1 ]~edge [ source 1 target 2 ] ]    | line 3: this link's target, "2", is not among the nodes
        graph [~node [ id 1 ]~node [ id 1 ] ]                 | line 3: a second node has the id "1"
        graph [~node [ label "x" ] ]                          | line 2: this node has no id
        graph [~node [ id 1~node [ id 2 ] ]                   | line 3: this node is not directly inside the graph
        graph [~node [ id 1 ]~node [ id 2                     | line 3: the file ends before this node [ is closed
        graph [~node [ id 1 label "x ] ]                      | line 2: the quotation mark here is never closed
        <graphml>~<graph>~<node id='1'></graph>               | line 3: The element type "node" must be terminated
        <!DOCTYPE a [<!ENTITY e 'x'>]>~<graphml>&e;</graphml> | line 2: The entity "e"
        {"nodes": [~{"id": 1},~{"id" 2}]}                     | line 3: Unexpected character
        {"nodes": []}                                         | line 1: expected a NetworkGraph object
        """)
    void aMalformedFileGetsItsLineAndCause(String text, String message) {
        assertThatThrownBy(() -> read(text.replace('~', '\n'), NO_RADIUS))
                .isInstanceOf(TopologyException.class)
                .hasMessageContaining("network: ")
                .hasMessageContaining(message);
    }

    @Test
    void aRowOfTotalsIsNoNode() {
        assertThatThrownBy(() -> read("id,x,y\na,1,1\nTotal,1,1\n", OptionalDouble.of(1)))
                .hasMessageContaining("line 3");
    }

    @Test
    void deepNestingIsRefused() {
        assertThatThrownBy(() -> read("graph [" + " a [".repeat(100_000), NO_RADIUS))
                .hasMessageContaining("nest more than");
        assertThatThrownBy(() -> read("{\"nodes\": [" + "{\"a\":".repeat(100_000), NO_RADIUS))
                .isInstanceOf(TopologyException.class);
    }

    @Test
    void idsCompareAsNumbersOnlyWhenAllAreIntegers() throws IOException {
        assertThat(links(read("10 9\n", NO_RADIUS))).containsExactly("9-10=1.0");
        assertThat(links(read("10 9\n9 x\n", NO_RADIUS))).containsExactly("10-9=1.0", "9-x=1.0");
        assertThat(links(read("100000000000000000000 99999999999999999999\n", NO_RADIUS))
                        .get(0))
                .startsWith("9");
        assertThat(links(read("node1 node2\nnode2 node3\n", NO_RADIUS))).hasSize(2);
    }

    @Test
    void aGeometricNetworkLinksExactlyThePairsInRange() {
        Topology topology = Topologies.geometric(500, 0.25, 1);
        long pairs = IntStream.range(0, 500)
                .mapToLong(one -> IntStream.range(0, one)
                        .filter(other ->
                                Math.hypot(topology.x(one) - topology.x(other), topology.y(one) - topology.y(other))
                                        <= 0.25)
                        .count())
                .sum();
        assertThat(topology.links()).isEqualTo(pairs).isBetween(5000, 5800);
    }

    @ParameterizedTest
    @CsvSource({"line:1, 1, 0", "line:30, 30, 29", "ring:2, 2, 1", "ring:9, 9, 9", "grid:4x3, 12, 17"})
    void generatedNetworksHaveTheirNodesAndLinks(String description, int nodes, int links) throws IOException {
        Topology topology = Topologies.of(description, NO_RADIUS, 1);
        assertThat(List.of(topology.size(), topology.links(), topology.components()))
                .containsExactly(nodes, links, 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"line:0", "ring:x", "grid:5", "grid:100000x100000", "geometric:99999999999", "torus:5"})
    void impossibleDescriptionsAreRefused(String description) {
        assertThatThrownBy(() -> Topologies.of(description, NO_RADIUS, 1)).isInstanceOf(TopologyException.class);
    }
}
