package dev.orrery.cli.sim;

import dev.orrery.fields.Election;
import dev.orrery.fields.Feedback;
import dev.orrery.sim.elect.Priorities;
import dev.orrery.sim.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which election runs, and with what settings. */
final class ElectionOptions {
    enum Algorithm {
        PULSE,
        WAVE,
        FEEDBACK
    }

    @Option(names = "--algorithm", paramLabel = "NAME", order = 10, description = "pulse (default), wave or feedback.")
    Algorithm algorithm = Algorithm.PULSE;

    @Option(
            names = "--priority",
            paramLabel = "HOW",
            order = 11,
            description = "id (default: the smallest leads), random or degree.")
    Priorities priorities = Priorities.ID;

    @Option(
            names = {"-k", "--k"},
            paramLabel = "K",
            order = 12,
            description = "For feedback: both k values at once.")
    @Nullable
    Double k;

    @Option(names = "--k-suppress", paramLabel = "K", order = 13, description = "For feedback. Default: 2.")
    @Nullable
    Double kSuppress;

    @Option(names = "--k-create", paramLabel = "K", order = 14, description = "For feedback. Default: 3.")
    @Nullable
    Double kCreate;

    @Option(
            names = "--no-damping",
            order = 15,
            description = "For feedback: the paper's equations as printed, which can cycle.")
    boolean undamped;

    Election election() {
        if (algorithm == Algorithm.FEEDBACK) {
            Feedback standard = Election.feedback();
            double suppress = firstGiven(kSuppress, standard.kSuppress());
            return new Feedback(suppress, firstGiven(kCreate, Math.max(suppress, standard.kCreate())), !undamped);
        }
        if (k != null || kSuppress != null || kCreate != null || undamped) {
            throw SimulatorCommand.badInput("k values and damping belong to one election: add --algorithm feedback");
        }
        return algorithm == Algorithm.PULSE ? Election.pulse() : Election.wave();
    }

    private double firstGiven(@Nullable Double own, double fallback) {
        return Objects.requireNonNullElse(own, Objects.requireNonNullElse(k, fallback));
    }

    /**
     * How large the scrambled values may be. Wave and feedback drop a leader that does not exist only once its distance
     * has counted up past its radius, so only pulse recovers quickly from huge values.
     */
    double scrambleMagnitude(Topology topology) {
        return algorithm == Algorithm.PULSE
                ? 1e19
                : topology.size()
                        * (algorithm == Algorithm.FEEDBACK && topology.range() > 0 ? topology.range() / 100 : 1);
    }

    String name() {
        return algorithm.name().toLowerCase(Locale.ROOT);
    }

    List<String> describe() {
        List<String> parts = new ArrayList<>();
        if (election() instanceof Feedback feedback) {
            parts.add("k " + feedback.kSuppress() + " to suppress and " + feedback.kCreate() + " to create");
            parts.add(undamped ? "undamped" : "damped");
        }
        parts.add(
                priorities == Priorities.ID
                        ? "the smallest id leads"
                        : "priority " + priorities.name().toLowerCase(Locale.ROOT));
        return parts;
    }
}
