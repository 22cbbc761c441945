package dev.orrery.cli.client;

import picocli.CommandLine.Command;

@Command(
        description = {
            "Ask every host a SQL question now.",
            "The table `hosts` has a row per live host: its name, its zone and its attributes."
        },
        footer = "%nExample: orrery query \"SELECT role, count(*) AS n, avg(load) FROM hosts GROUP BY role\"")
public final class QueryCommand extends OneOffCommand {
    public QueryCommand() {
        super("/v1/query");
    }
}
