package dev.orrery.cli.client;

import dev.orrery.api.Coverage;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import picocli.CommandLine.Option;

/** The exit status of a command that has otherwise succeeded, when some hosts could not be asked. */
final class PartialOption {
    @Option(
            names = "--allow-partial",
            order = 91,
            description = "Exit with 0, not 3, when some hosts could not be asked.")
    private boolean allowed;

    boolean isAllowed() {
        return allowed;
    }

    /**
     * The exit status of a command that reports on live hosts. Missing hosts make it partial, but failed hosts do not.
     */
    int ofLiveHosts(Coverage coverage) {
        return allowed || coverage.missing().isEmpty() ? ExitStatus.DONE : ExitStatus.PARTIAL;
    }

    /**
     * The exit status of a command whose success is a claim about every host. Failed hosts make it partial too, since
     * they may still be running on the other side of a partition.
     *
     * @param doubt what is then not known, as a clause
     */
    int ofEveryHost(Coverage coverage, String doubt, Terminal terminal) {
        if (allowed || coverage.isComplete()) {
            return ExitStatus.DONE;
        }
        terminal.error(doubt + ": " + coverage.describeGaps() + " (--allow-partial accepts that"
                + (coverage.failed() > 0 ? "; `orrery forget` drops a host that is gone for good)" : ")"));
        return ExitStatus.PARTIAL;
    }
}
