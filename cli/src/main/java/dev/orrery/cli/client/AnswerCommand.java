package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that prints one answer, and whose exit status says whether any hosts are missing from it. */
abstract class AnswerCommand extends PrintingCommand {
    @Mixin
    private MinHostsOption minHosts = new MinHostsOption();

    @Mixin
    private PartialOption partial = new PartialOption();

    @Option(
            names = "--require-all",
            order = 92,
            description = "Exit with 3 if any host has failed, as well as if a live one is missing.")
    private boolean requireAll;

    /** The answer's JSON. */
    abstract String ask(Terminal terminal);

    @Override
    final int run(Terminal terminal) {
        minHosts.validate();
        if (requireAll && partial.isAllowed()) {
            throw new OrreryException(BAD_INPUT, "give --require-all or --allow-partial, not both");
        }
        Listing answer = printGathered(warningIfNotFound(() -> ask(terminal), () -> warnIfCutOff(terminal)), terminal);
        if (!minHosts.isMetBy(answer, terminal)
                || (requireAll && !answer.coverage().isComplete())) {
            return ExitStatus.PARTIAL;
        }
        return partial.ofLiveHosts(answer.coverage());
    }
}
