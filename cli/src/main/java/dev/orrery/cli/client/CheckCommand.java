package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import dev.orrery.coordination.invariants.InvariantRules;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Define an invariant, or test one. Exit with 1, and print the offenders, if it is broken, and with 3 if some hosts could not be asked.",
            "With no name, list the invariants. Any host may define one, and it takes no standing query."
        },
        footer = "%nExample: orrery check schema \"schema_version = 42\"")
public final class CheckCommand extends PrintingCommand {
    private static final long WATCH_MILLIS = 1_000;

    @Parameters(index = "0", paramLabel = "NAME", arity = "0..1", description = "The invariant's name.")
    private @Nullable String name;

    @Parameters(
            index = "1",
            paramLabel = "SQL",
            arity = "0..1",
            description =
                    "A condition that must be true on every host, or a SELECT that must give no rows; - reads it from standard input.")
    private @Nullable String sql;

    @Option(names = "--replace", description = "Replace an invariant of this name that has other SQL.")
    private boolean replace;

    @Option(names = "--remove", description = "Remove the invariant.")
    private boolean remove;

    @Option(names = "--watch", description = "Test it every second, and print each change.")
    private boolean watch;

    @Mixin
    private PartialOption partial = new PartialOption();

    @Mixin
    private MinHostsOption minHosts = new MinHostsOption();

    @Override
    int run(Terminal terminal) {
        if ((name == null && (remove || watch)) || (remove && (sql != null || watch)) || (replace && sql == null)) {
            throw new OrreryException(
                    BAD_INPUT, "give NAME [SQL [--replace]] [--watch], or NAME --remove (see `orrery check --help`)");
        }
        minHosts.validate();
        if (name == null) {
            print(agent().call("GET", "/v1/checks"), terminal);
            return ExitStatus.DONE;
        }
        String path = "/v1/checks/" + InvariantRules.checkedName(name);
        if (remove) {
            agent().call("DELETE", path);
            terminal.say("Removed the invariant " + name);
            return ExitStatus.DONE;
        }
        String test = path + "?allow_partial=" + partial.isAllowed();
        String json = sql == null
                ? agent().call("GET", test)
                : agent().call(
                                "PUT",
                                path,
                                Map.of(
                                        "sql",
                                        sql(sql, terminal),
                                        "replace",
                                        replace,
                                        "allow_partial",
                                        partial.isAllowed()));
        int status = report(json, terminal);
        while (watch && !terminal.isBroken() && pause()) {
            String next = agent().call("GET", test);
            if (!watchedFields(next).equals(watchedFields(json))) {
                status = report(next, terminal);
            }
            json = next;
        }
        return status;
    }

    private int report(String json, Terminal terminal) {
        Listing answer = print(json, terminal);
        if (new ReplyFields(json).text("verdict").equals("broken")) {
            terminal.error("the invariant " + name + " is broken");
            return ExitStatus.FAILED;
        }
        String doubt = "cannot tell whether the invariant " + name + " holds";
        if (partial.ofEveryHost(answer.coverage(), doubt, terminal) != ExitStatus.DONE
                || !minHosts.isMetBy(answer, terminal)) {
            return ExitStatus.PARTIAL;
        }
        terminal.say(
                "The invariant " + name + " holds on " + answer.hosts() + (answer.hosts() == 1 ? " host" : " hosts"));
        return ExitStatus.DONE;
    }

    /** A change in any of these is worth another report. */
    private List<Object> watchedFields(String json) {
        ReplyFields fields = new ReplyFields(json);
        return List.of(
                fields.get("rows"), fields.get("missing"), fields.get("failed"), minHosts.isMetBy(Listing.parse(json)));
    }

    private static boolean pause() {
        try {
            Thread.sleep(WATCH_MILLIS);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
