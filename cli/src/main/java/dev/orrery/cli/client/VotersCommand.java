package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        customSynopsis = {"orrery voters [--format FORMAT] [--allow-partial]", "       orrery voters replace NAME [NEW]"
        },
        description = {
            "List the voters that grant locks, or replace one. The list exits with 3 if any voter has a problem.",
            "`replace NAME` admits a voter that has lost its log as new. `replace NAME NEW` gives its place to NEW, which must be running with its own name in --voters. Both need a majority."
        })
public final class VotersCommand extends PrintingCommand {
    @Parameters(paramLabel = "replace NAME [NEW]", arity = "0..3", hidden = true)
    private List<String> words = new ArrayList<>();

    @Option(names = "--allow-partial", description = "Exit with 0 even if a voter has a problem.")
    private boolean allowPartial;

    @Override
    int run(Terminal terminal) {
        if (words.isEmpty()) {
            String reply = agent().call("GET", "/v1/voters");
            print(reply, terminal);
            if (!allowPartial && !new ReplyFields(reply).text("healthy").equals("true")) {
                terminal.error("a voter has a problem, or none leads (--allow-partial accepts that)");
                return ExitStatus.PARTIAL;
            }
        } else if (words.get(0).equals("replace") && (words.size() == 2 || words.size() == 3)) {
            agent().call(
                            "POST",
                            "/v1/voters/replace",
                            Map.of("name", words.get(1), "with", words.get(words.size() - 1)));
        } else {
            throw new OrreryException(BAD_INPUT, "expected `orrery voters` or `orrery voters replace NAME [NEW]`");
        }
        return ExitStatus.DONE;
    }
}
