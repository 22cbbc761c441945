package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import picocli.CommandLine.Option;

/**
 * The option {@code --min-hosts}, for a fleet of known size. A host that left gracefully is not counted as failed, so
 * nothing else reveals that it is gone.
 */
final class MinHostsOption {
    @Option(
            names = "--min-hosts",
            paramLabel = "N",
            order = 90,
            description = "Exit with 3 if the answer covers fewer hosts.")
    private long minHosts;

    void validate() {
        if (minHosts < 0) {
            throw new OrreryException(BAD_INPUT, "--min-hosts cannot be negative");
        }
    }

    boolean isMetBy(Listing answer) {
        return answer.hosts() >= minHosts;
    }

    /** The same, and prints an error if it is not met. */
    boolean isMetBy(Listing answer, Terminal terminal) {
        if (!isMetBy(answer)) {
            terminal.error("--min-hosts asks for " + minHosts + " hosts, and the answer covers " + answer.hosts());
        }
        return isMetBy(answer);
    }
}
