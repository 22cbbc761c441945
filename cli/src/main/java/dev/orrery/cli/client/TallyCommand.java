package dev.orrery.cli.client;

import dev.orrery.agent.Barrier;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.Durations;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Count a vote's ballots.",
            "With --quorum or --electorate, exit with 0 only if a choice has won. A quorum is a fixed weight, so it never shrinks to the hosts that can be reached."
        },
        footer = "%nExample: orrery tally release-7 --electorate 5 --wait --timeout 10m")
public final class TallyCommand extends PrintingCommand {
    @Parameters(paramLabel = "NAME", description = "The vote's name.")
    private String name = "";

    @Option(names = "--quorum", paramLabel = "N", description = "The weight that one choice needs to win.")
    private @Nullable Long quorum;

    @Option(
            names = "--electorate",
            paramLabel = "N",
            description = "The weight of all who may vote. The quorum is then more than half of it, unless given.")
    private @Nullable Long electorate;

    @Option(names = "--wait", description = "Wait until a choice has won, or the vote expires.")
    private boolean wait;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "Wait, but no longer than this, such as 90s or 10m.")
    private @Nullable String timeout;

    @Option(
            names = "--generation",
            paramLabel = "G",
            description = "Which use of the name is meant (default: the latest).")
    private long generation;

    @Option(
            names = "--verify",
            description = "Count only ballots whose signatures this agent has checked. The cluster needs an authority.")
    private boolean verify;

    @Option(
            names = "--max-weight",
            paramLabel = "W",
            description = "Leave out heavier ballots, since each host chooses its own weight.")
    private long maxWeight;

    @Mixin
    private PartialOption partial = new PartialOption();

    @Override
    int run(Terminal terminal) {
        Duration patience = wait ? Barrier.FOREVER : Duration.ZERO;
        long waitMillis = (timeout == null ? patience : Durations.parse("--timeout", timeout)).toMillis();
        String target = VoteCommand.path(name) + "?generation=" + generation + "&wait_ms=" + waitMillis + "&verify="
                + verify + "&max_weight=" + maxWeight + (quorum == null ? "" : "&quorum=" + quorum)
                + (electorate == null ? "" : "&electorate=" + electorate);
        String json =
                warningIfNotFound(() -> agent().withoutTimeout().call("GET", target), () -> warnIfCutOff(terminal));
        Listing table = printGathered(json, terminal);
        ReplyFields count = new ReplyFields(json);
        String what = "the quorum of " + count.text("quorum") + " in generation " + count.text("generation");
        if (count.get("quorum").isNull()) {
            return partial.ofLiveHosts(table.coverage());
        }
        if (count.get("winner").isNull()) {
            terminal.error("no choice has " + what);
            return ExitStatus.FAILED;
        }
        terminal.say("'" + count.text("winner") + "' has " + what);
        return ExitStatus.DONE;
    }
}
