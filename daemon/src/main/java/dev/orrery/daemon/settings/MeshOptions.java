package dev.orrery.daemon.settings;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.AgentBuilder;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import dev.orrery.daemon.text.Choices;
import dev.orrery.daemon.text.NeighborArgument;
import dev.orrery.daemon.text.ShellQuoting;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code orrery agent} that concern a mesh. */
public final class MeshOptions {
    public static final String ELECTION_HELP = "pulse (the default), wave or feedback; the same on every host.";

    @Option(names = "--mesh", description = "Talk only to neighbours, and fold answers toward an elected leader.")
    private boolean mesh;

    @Option(
            names = "--neighbor",
            paramLabel = "ADDR[=COST]",
            arity = "1..*",
            description =
                    "A host that this one can reach. A link that either end names works both ways. May be repeated.")
    private List<String> neighbors = new ArrayList<>();

    @Option(names = "--election", paramLabel = "NAME", description = ELECTION_HELP)
    private @Nullable String election;

    @Option(
            names = "--priority",
            paramLabel = "N",
            description = "This host's claim to lead: the highest wins, then the smallest name (default: 0).")
    private @Nullable Double priority;

    @Option(
            names = "--link-length",
            paramLabel = "MEASURE",
            description = "What a link with no cost counts: hop (1, the default) or rtt (its round trip in ms).")
    private @Nullable String linkLength;

    boolean isMesh() {
        return mesh;
    }

    boolean namesNeighbors() {
        return !neighbors.isEmpty();
    }

    /** What another agent needs on its command line to link to this one. */
    String linkingTo(String address) {
        return "--mesh --neighbor " + address + (election == null ? "" : " --election " + ShellQuoting.quote(election));
    }

    void applyTo(AgentBuilder builder) {
        if (!mesh) {
            if (namesNeighbors() || election != null || priority != null || linkLength != null) {
                throw new OrreryException(
                        BAD_INPUT, "--neighbor, --election, --priority and --link-length are for a mesh: add --mesh");
            }
            return;
        }
        builder.mesh(new MeshConfig(
                election(election),
                priority == null ? 0 : priority,
                Choices.of("--link-length", linkLength, MeshConfig.LinkLength.HOP)));
        for (String text : neighbors) {
            NeighborArgument neighbor = NeighborArgument.parse(text);
            neighbor.cost()
                    .ifPresentOrElse(
                            cost -> builder.neighbor(neighbor.address(), cost),
                            () -> builder.neighbor(neighbor.address()));
        }
    }

    public static MeshConfig.Algorithm election(@Nullable String name) {
        return Choices.of("--election", name, MeshConfig.Algorithm.PULSE);
    }
}
