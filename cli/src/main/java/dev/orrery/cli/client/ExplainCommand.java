package dev.orrery.cli.client;

import picocli.CommandLine.Command;

@Command(
        description = {
            "Run a query, and print its passes and the size of each state instead of its rows.",
            "A pass is one round trip to every host. A standing query's states must fit in 4 MiB."
        },
        footer = "%nExample: orrery explain \"SELECT name FROM hosts WHERE load > (SELECT avg(load) FROM hosts)\"")
public final class ExplainCommand extends OneOffCommand {
    public ExplainCommand() {
        super("/v1/explain");
    }
}
