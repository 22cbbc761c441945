package dev.orrery.cli.client;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;

import dev.orrery.cli.ExitStatus;
import dev.orrery.cli.output.Result;
import dev.orrery.cli.output.Terminal;
import dev.orrery.protocol.OrreryException;
import picocli.CommandLine.Option;

/** A command that prints one answer, and whose exit status says whether that answer is whole. */
abstract class AnswerCommand extends PrintingCommand {
    @Option(
            names = "--min-hosts",
            paramLabel = "N",
            order = 90,
            description = "Exit with 3 if the answer covers fewer hosts.")
    private long minHosts;

    @Option(
            names = "--allow-partial",
            order = 91,
            description = "Exit with 0, not 3, when live hosts are missing from the answer.")
    private boolean allowPartial;

    /** The answer's JSON. */
    abstract String ask(Terminal terminal);

    @Override
    final int run(Terminal terminal) {
        if (minHosts < 0) {
            throw new OrreryException(BAD_INPUT, "--min-hosts cannot be negative");
        }
        Result answer = print(ask(terminal), terminal);
        if (answer.hosts() < minHosts) {
            terminal.error("--min-hosts asks for " + minHosts + " hosts, and the answer covers " + answer.hosts());
            return ExitStatus.PARTIAL;
        }
        return answer.lacksHosts() && !allowPartial ? ExitStatus.PARTIAL : ExitStatus.DONE;
    }
}
