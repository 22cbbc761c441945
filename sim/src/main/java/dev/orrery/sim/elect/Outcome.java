package dev.orrery.sim.elect;

import dev.orrery.fields.NodeId;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;

/**
 * What happened in one run.
 *
 * @param start from the start, through any events, until the network settled or the run gave up
 * @param recovery after the leader's removal, if there was one
 * @param wrongFraction of the node-rounds from the first round of agreement to the first event or the removal, those in
 *     which the node named a wrong leader; empty if there was no agreement
 * @param tallies one for each round, from 0
 */
public record Outcome(
        long seed,
        Phase start,
        Optional<Phase> recovery,
        OptionalDouble wrongFraction,
        List<Aftermath> events,
        List<RoundFigures> tallies) {

    /**
     * @param from the round from which {@code rounds} counts
     * @param rounds until the first round from which every node names its component's best node; empty if none came
     * @param eccentricity the most hops from a node to that best node
     * @param leaders all that some node names at the end, in order
     */
    public record Phase(int from, OptionalInt rounds, int eccentricity, List<NodeId> leaders) {}

    /** @param rounds until agreement that lasted to the next event, or to the end */
    public record Aftermath(Event event, OptionalInt rounds) {}

    /** Writes the rounds of all runs as CSV. */
    public static void writeCsv(List<Outcome> outcomes, Writer out) throws IOException {
        out.write("seed,round,nodes,leaders,wrong\n");
        for (Outcome outcome : outcomes) {
            int round = 0;
            for (RoundFigures tally : outcome.tallies()) {
                out.write(outcome.seed() + "," + round++ + "," + tally.up() + "," + tally.leaders() + ","
                        + tally.wrong() + "\n");
            }
        }
    }
}
